package dev.rowcall.internal.schedule;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.rowcall.NewJob;
import dev.rowcall.ScheduleInfo;
import dev.rowcall.Schedules;
import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.model.StoredSchedule;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.ApplicationBeans;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Implements {@link Schedules}. */
public final class DefaultSchedules implements Schedules {
    private final ScheduleService schedules;
    private final PayloadCodec codec;
    private final ApplicationBeans application;

    DefaultSchedules(ScheduleService schedules, PayloadCodec codec, ApplicationBeans application) {
        this.schedules = schedules;
        this.codec = codec;
        this.application = application;
    }

    /** The interceptors run now, because the context that they add, such as a tenant, is gone by the time of a tick. */
    @Override
    public void put(String name, String cron, ZoneId zone, NewJob given) {
        NewJob job = application.intercept(require("job", given));
        refuseOtherOptions(job);
        PayloadCodec.Payload payload = codec.writePayload(job);
        ScheduleProperties schedule = new ScheduleProperties(
                require("cron", cron),
                require("zone", zone).getId(),
                job.queue(),
                payload.written().json(),
                job.tenant().orElse(null),
                job.priority(),
                job.headers(),
                null);
        schedules.put(name, schedule, payload.headers());
    }

    @Override
    public Optional<ScheduleInfo> find(String name) {
        return schedules.find(name).map(stored -> new Info(stored, codec));
    }

    @Override
    public List<ScheduleInfo> list(String tenant) {
        return schedules.ofTenant(require("tenant", tenant)).stream()
                .<ScheduleInfo>map(stored -> new Info(stored, codec))
                .toList();
    }

    @Override
    public boolean pause(String name) {
        return schedules.pause(name);
    }

    @Override
    public boolean resume(String name) {
        return schedules.resume(name);
    }

    @Override
    public boolean delete(String name) {
        return schedules.delete(name);
    }

    private static void refuseOtherOptions(NewJob job) {
        NewJob allowed = NewJob.of(job.queue(), job.payload()).priority(job.priority());
        allowed = job.tenant().isEmpty() ? allowed : allowed.tenant(job.tenant().get());
        for (Map.Entry<String, String> header : job.headers().entrySet()) {
            allowed = allowed.header(header.getKey(), header.getValue());
        }
        if (!allowed.equals(job)) {
            throw new ValidationException(
                    "job",
                    "has an option that a schedule cannot keep: a delay, runAt, expireAt, group, debounce, unique key or parent."
                            + " Give it only a tenant, a priority and headers.");
        }
    }

    private static <T> T require(String field, @Nullable T value) {
        if (value == null) {
            throw new ValidationException(field, "is null.");
        }
        return value;
    }

    /** A controller may return it as JSON. */
    @JsonIgnoreProperties({"stored", "codec"})
    private record Info(StoredSchedule stored, PayloadCodec codec) implements ScheduleInfo {
        @Override
        @JsonProperty
        public String name() {
            return stored.name();
        }

        @Override
        @JsonProperty
        public String cron() {
            return stored.cron();
        }

        @Override
        @JsonProperty
        public ZoneId zone() {
            return ZoneId.of(stored.zone());
        }

        @Override
        @JsonProperty
        public String queue() {
            return stored.queue();
        }

        @Override
        @JsonProperty
        public Optional<String> tenant() {
            return Optional.ofNullable(stored.tenant());
        }

        @Override
        @JsonProperty
        public int priority() {
            return stored.priority();
        }

        @Override
        @JsonProperty
        public Map<String, String> headers() {
            return PayloadCodec.readHeaders(stored.headers());
        }

        @Override
        @JsonProperty
        public boolean paused() {
            return stored.paused();
        }

        @Override
        @JsonProperty
        public Optional<Instant> nextTick() {
            return paused() ? Optional.empty() : Optional.of(stored.nextTick());
        }

        @Override
        @JsonProperty
        public Optional<Instant> lastTick() {
            return Optional.ofNullable(stored.lastTick());
        }

        @Override
        public <T> @Nullable T payload(Class<T> type) {
            return codec.read(stored.payload(), stored.headers(), type);
        }

        /** Omits the payload, which must stay out of logs. */
        @Override
        public String toString() {
            return "Schedule %s on %s at '%s'%s".formatted(name(), queue(), cron(), paused() ? ", paused" : "");
        }
    }
}

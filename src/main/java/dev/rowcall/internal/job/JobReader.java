package dev.rowcall.internal.job;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.JobState;
import dev.rowcall.JobWait;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.JobRow;
import dev.rowcall.internal.store.LimitStore;
import dev.rowcall.internal.store.TenantLimitStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns rows into jobs, and finds out whether a limit keeps a ready job waiting. */
public final class JobReader {

    private final PayloadCodec codec;
    private final IdempotencyKeys keys;
    private final QueueSettingsCache settingsCache;
    private final LimitStore limits;
    private final TenantLimitStore tenantLimits;

    JobReader(
            PayloadCodec codec,
            IdempotencyKeys keys,
            QueueSettingsCache settingsCache,
            LimitStore limits,
            TenantLimitStore tenantLimits) {
        this.codec = codec;
        this.keys = keys;
        this.settingsCache = settingsCache;
        this.limits = limits;
        this.tenantLimits = tenantLimits;
    }

    StoredJob read(JobRow row) {
        return readAll(Stream.of(row)).get(0);
    }

    /** Measures each queue's limits once, however many of its jobs there are. */
    public List<StoredJob> readAll(Stream<JobRow> given) {
        List<JobRow> rows = given.toList();
        Map<Long, JobWait> limitByJob = new HashMap<>();
        rows.stream()
                .filter(row -> row.obstacle() == null && row.state() == JobState.READY)
                .collect(Collectors.groupingBy(JobRow::queue))
                .forEach((queue, ready) -> findLimits(queue, ready, limitByJob));
        return rows.stream()
                .map(row -> new StoredJob(
                        row, codec, keys, Optional.ofNullable(limitByJob.getOrDefault(row.id(), row.obstacle()))))
                .toList();
    }

    /** The limit that keeps the queue's oldest ready job from being claimed now, if any. */
    public Optional<Limit> limit(String queue) {
        QueueSettings settings = settingsCache.of(queue);
        Optional<Limit> ofQueue = limitOfQueue(queue, settings).map(reason -> new Limit(reason, ""));
        if (ofQueue.isPresent() || !settings.hasTenantLimits()) {
            return ofQueue;
        }
        return tenantLimits
                .tenantOfOldest(queue)
                .flatMap(tenant -> Optional.ofNullable(tenantLimits
                                .limitsOf(queue, settings, Set.of(tenant))
                                .get(tenant))
                        .map(reason -> new Limit(reason, tenant)));
    }

    private void findLimits(String queue, List<JobRow> ready, Map<Long, JobWait> limitByJob) {
        QueueSettings settings = settingsCache.of(queue);
        Optional<JobWait.Reason> ofQueue = limitOfQueue(queue, settings);
        Map<String, JobWait.Reason> byTenant = ofQueue.isPresent()
                ? Map.of()
                : tenantLimits.limitsOf(
                        queue, settings, ready.stream().map(JobReader::tenantOf).collect(Collectors.toSet()));
        for (JobRow row : ready) {
            ofQueue.or(() -> Optional.ofNullable(byTenant.get(tenantOf(row))))
                    .ifPresent(reason -> limitByJob.put(row.id(), new JobWait(reason, List.of())));
        }
    }

    private Optional<JobWait.Reason> limitOfQueue(String queue, QueueSettings settings) {
        if (!settings.hasLimits()) {
            return Optional.empty();
        }
        LimitStore.Room room = limits.measure(queue, settings);
        return room.jobs() > 0
                ? Optional.empty()
                : Optional.of(room.byConcurrency() == 0 ? JobWait.Reason.GLOBAL_CONCURRENCY : JobWait.Reason.RATE);
    }

    private static String tenantOf(JobRow row) {
        return requireNonNullElse(row.constraints().tenant(), "");
    }

    /** A limit that has been reached. {@code tenant} is empty if the limit is the whole queue's. */
    public record Limit(JobWait.Reason reason, String tenant) {}
}

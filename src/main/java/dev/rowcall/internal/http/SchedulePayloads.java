package dev.rowcall.internal.http;

import dev.rowcall.internal.consumer.ByteBudget;
import dev.rowcall.internal.model.StoredSchedule;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.util.unit.DataSize;

/** Reads schedules under the {@link ByteBudget}. Their payloads' sizes are not known ahead, so it reserves the most. */
public record SchedulePayloads(DataSize maxPayload) {
    public List<StoredSchedule> read(HttpServletRequest request, int most, Supplier<List<StoredSchedule>> read) {
        ByteBudget.Share share = RequestBytes.of(request).share();
        share.take(most * maxPayload.toBytes());
        List<StoredSchedule> found = read.get();
        share.resize(found.stream()
                .mapToLong(schedule -> schedule.payload().length())
                .sum());
        return found;
    }
}

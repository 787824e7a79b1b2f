package dev.rowcall.internal.http;

import dev.rowcall.internal.consumer.ByteBudget;
import dev.rowcall.internal.model.StoredSchedule;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.util.unit.DataSize;

/**
 * Reads schedules within the {@link ByteBudget}. Payload sizes are not known in advance, so this reserves the maximum
 * first.
 */
public record SchedulePayloads(DataSize maxPayload) {
    public List<StoredSchedule> read(HttpServletRequest request, int maxCount, Supplier<List<StoredSchedule>> read) {
        ByteBudget.Share share = RequestBytes.of(request).share();
        share.take(maxCount * maxPayload.toBytes());
        List<StoredSchedule> found = read.get();
        share.resize(found.stream()
                .mapToLong(schedule -> schedule.payload().length())
                .sum());
        return found;
    }
}

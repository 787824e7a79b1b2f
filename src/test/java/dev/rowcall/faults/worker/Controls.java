package dev.rowcall.faults.worker;

import dev.rowcall.Enqueued;
import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The application's own routes, through which the suite makes it produce jobs or hog its pool, and reads its vitals. */
@RestController
class Controls {
    private final Jobs jobs;
    private final JdbcTemplate jdbc;
    private final TransactionTemplate transactions;
    private final ApplicationAvailability availability;
    private final ApplicationEventPublisher events;

    Controls(
            Jobs jobs,
            JdbcTemplate jdbc,
            TransactionTemplate transactions,
            ApplicationAvailability availability,
            ApplicationEventPublisher events) {
        this.events = events;
        this.jobs = jobs;
        this.jdbc = jdbc;
        this.transactions = transactions;
        this.availability = availability;
    }

    @GetMapping("/started")
    ResponseEntity<Void> started() {
        return ResponseEntity.status(availability.getReadinessState() == ReadinessState.ACCEPTING_TRAFFIC ? 200 : 503)
                .build();
    }

    /** The table {@code produced} is the business data that the jobs commit with. */
    @PostMapping("/orders")
    List<Order.Made> produce(@RequestBody Order order) {
        return transactions.execute(transaction -> {
            List<Order.Made> made = enqueue(order.items());
            order.items().stream()
                    .filter(item -> item.destination().equals(Station.CODES.queue()))
                    .forEach(item ->
                            events.publishEvent(new Order.Placed(item.task().serial())));
            jdbc.update(
                    "INSERT INTO produced SELECT * FROM unnest(?::bigint[], ?::bigint[])",
                    made.stream()
                            .filter(Order.Made::created)
                            .mapToLong(Order.Made::serial)
                            .toArray(),
                    made.stream()
                            .filter(Order.Made::created)
                            .mapToLong(Order.Made::id)
                            .toArray());
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(order.openMillis()));
            if (order.rollsBack()) {
                transaction.setRollbackOnly();
            }
            return made;
        });
    }

    /** Takes each connection that becomes free during this time, and says how many it had. */
    @PostMapping("/hog")
    int hog(@RequestParam long millis) {
        List<Connection> taken = new ArrayList<>();
        for (long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis); System.nanoTime() < end; ) {
            try {
                taken.add(jdbc.getDataSource().getConnection());
            } catch (SQLException exhausted) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
            }
        }
        taken.forEach(JdbcUtils::closeConnection);
        return taken.size();
    }

    @GetMapping("/vitals")
    Map<String, Number> vitals() {
        System.gc();
        return Map.of(
                "heap", ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
                "threads", ManagementFactory.getThreadMXBean().getThreadCount(),
                "clock", System.currentTimeMillis());
    }

    @ExceptionHandler
    ResponseEntity<String> failed(RuntimeException failure) {
        return ResponseEntity.internalServerError().body(failure.toString());
    }

    private List<Order.Made> enqueue(List<Order.Item> items) {
        List<Order.Made> made = new ArrayList<>();
        BiConsumer<Order.Item, Enqueued> note =
                (item, job) -> made.add(new Order.Made(item.task().serial(), job.id(), job.created()));
        Function<Order.Item, NewJob> jobOf = item -> item.applyTo(NewJob.of(item.destination(), item.task()));
        if (items.stream()
                .noneMatch(item -> item.afterPrevious() || item.destination().equals(Station.TOPIC))) {
            Iterator<Enqueued> answers =
                    jobs.enqueueAll(items.stream().map(jobOf).toList()).iterator();
            items.forEach(item -> note.accept(item, answers.next()));
            return made;
        }
        for (Order.Item item : items) {
            if (item.destination().equals(Station.TOPIC)) {
                jobs.publish(Station.TOPIC, item.task(), item::applyTo).forEach(job -> note.accept(item, job));
            } else {
                NewJob job = jobOf.apply(item);
                note.accept(
                        item,
                        jobs.enqueue(
                                item.afterPrevious()
                                        ? job.after(made.get(made.size() - 1).id())
                                        : job));
            }
        }
        return made;
    }
}

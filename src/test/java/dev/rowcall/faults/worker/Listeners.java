package dev.rowcall.faults.worker;

import dev.rowcall.ApplicationEventHandler;
import dev.rowcall.FailedJob;
import dev.rowcall.Job;
import java.util.List;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import tools.jackson.databind.JsonNode;

/** The hook and the event listeners. The last release has neither, so its worker never loads these classes. */
@Import({Listeners.OfTheClass.class, Listeners.OfTheInterface.class})
public class Listeners {
    public static final String OF_THE_CLASS = "heard.class";
    public static final String OF_THE_INTERFACE = "heard.interface";
    public static final String HOOKS = "codes.on-failure";

    /** With these attempts, no run of faults makes a hook or a listener fail for good. */
    static final List<String> PROPERTIES = List.of(
            "rowcall.queues[" + OF_THE_CLASS + "].max-attempts=50",
            "rowcall.queues[" + OF_THE_INTERFACE + "].max-attempts=50",
            "rowcall.queues[" + HOOKS + "].max-attempts=50");

    static class Hooked extends WorkerApplication.InTransaction {
        Hooked(Station station, Work work) {
            super(station, work);
        }

        @Override
        @Transactional
        public void onFailure(FailedJob<JsonNode> job) {
            work.jdbc()
                    .update(
                            "INSERT INTO heard VALUES (?, ?, ?)",
                            HOOKS,
                            job.id(),
                            job.error().type());
        }
    }

    abstract static class Listener<E extends Order.Event> implements ApplicationEventHandler<E> {
        private final JdbcTemplate jdbc;

        Listener(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Override
        @Transactional
        public void handle(Job<E> job) {
            jdbc.update("INSERT INTO heard VALUES (?, ?, '')", job.queue(), ((Order.Placed) job.payload()).serial());
            if (job.attempt() == 1 && job.id() % 5 == 0) {
                throw new IllegalStateException("as ordered");
            }
        }
    }

    static class OfTheClass extends Listener<Order.Placed> {
        OfTheClass(JdbcTemplate jdbc) {
            super(jdbc);
        }

        @Override
        public String queue() {
            return OF_THE_CLASS;
        }
    }

    static class OfTheInterface extends Listener<Order.Event> {
        OfTheInterface(JdbcTemplate jdbc) {
            super(jdbc);
        }

        @Override
        public String queue() {
            return OF_THE_INTERFACE;
        }
    }
}

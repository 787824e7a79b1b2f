package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.Job;
import dev.rowcall.bench.contender.EmptyHandler;
import dev.rowcall.bench.contender.Payload;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.contender.Tally;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import java.util.List;
import java.util.Map;
import org.springframework.jdbc.core.JdbcTemplate;

/** Each job inserts five rows in five transactional steps, against jobs that insert one row each, as in {@link Inserts}. */
public final class TransactionalSteps implements Scenario {

    private static final int STEPS = 5;

    @Override
    public String name() {
        return "steps";
    }

    @Override
    public void run(Bench bench) throws Exception {
        List<Entrant> entrants = List.of(Entrant.values());
        bench.warmUp(name(), entrants, entrant -> entrant.rowsPerSecond(bench, 15_000));
        Map<Entrant, Figure> rates = bench.report()
                .figures(
                        bench.rounds(entrants, entrant -> entrant.rowsPerSecond(bench, bench.size(15_000, 500))),
                        "transactions/s",
                        rate -> rate);
        bench.report()
                .ratio(
                        "steps a second: 70% of the jobs a second of insert",
                        rates.get(Entrant.STEPS), rates.get(Entrant.JOBS), ratio -> ratio >= 0.7);
    }

    private enum Entrant {
        STEPS(FiveSteps.class, TransactionalSteps.STEPS),
        JOBS(Inserts.OneByOne.class, 1);

        private final Class<?> handler;
        private final int rowsForEach;

        Entrant(Class<?> handler, int rowsForEach) {
            this.handler = handler;
            this.rowsForEach = rowsForEach;
        }

        double rowsPerSecond(Bench bench, int rows) throws InterruptedException {
            return rowsForEach
                    * Inserts.drain(bench, ROWCALL, Setup.handledBy(handler), rows / rowsForEach, rowsForEach)
                            .rate();
        }
    }

    static class FiveSteps extends EmptyHandler {
        private final JdbcTemplate jdbc;

        FiveSteps(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Override
        public void handle(Job<Payload> job) throws Exception {
            Tally.started(job.payload());
            for (int step = 0; step < STEPS; step++) {
                int row = STEPS * job.payload().n() + step;
                job.steps().runInTransaction("insert " + step, () -> jdbc.update(Setup.INSERT, row));
            }
        }
    }
}

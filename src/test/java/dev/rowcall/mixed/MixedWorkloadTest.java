package dev.rowcall.mixed;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.rowcall.Enqueued;
import dev.rowcall.Job;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Producers, workers, an operator and killed connections, all at once. The seed fixes what each does, but not when. */
class MixedWorkloadTest extends DatabaseTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final List<String> QUEUES = List.of("capped", "rated");

    private final History history = new History();
    private final List<Long> committed = new CopyOnWriteArrayList<>();
    private final List<App> nodes = new CopyOnWriteArrayList<>();

    @BeforeEach
    void twoNodesRun() {
        createLedger();
        db.execute("CREATE TABLE produced (id bigint)");
        for (int node = 0; node < 2; node++) {
            AppBuilder builder = app(
                    NO_BACKOFF,
                    "logging.level.root=off",
                    "logging.level.dev.rowcall=off",
                    "rowcall.worker.poll-interval=200ms",
                    "rowcall.defaults.max-attempts=1000",
                    "spring.datasource.hikari.maximum-pool-size=14",
                    "rowcall.queues.capped.global-concurrency=" + History.CAP,
                    "rowcall.queues.capped.topics=both",
                    "rowcall.queues.capped.events.topic=ends",
                    "rowcall.queues.capped.events.states=succeeded",
                    "rowcall.queues.rated.rate=400/s",
                    "rowcall.queues.rated.topics=both",
                    "rowcall.queues.heard.topics=ends");
            int index = node;
            QUEUES.forEach(queue -> builder.transactional(queue, Long.class, job -> handle(nodes.get(index), job)));
            nodes.add(builder.handler("heard", JsonNode.class, job -> {}).start());
        }
    }

    private void handle(App node, Job<Long> job) {
        long began = history.now();
        int fate = new SplittableRandom(job.payload() + job.attempt()).nextInt(100);
        try {
            node.jdbc().update("INSERT INTO ledger SELECT ? FROM pg_sleep(0.003)", job.id());
            if (fate < 4) {
                throw new PermanentFailure("for good");
            } else if (fate < 14) {
                throw new IllegalStateException("for now");
            }
        } finally {
            history.runs.add(new History.Run(job.id(), job.queue(), began, history.now(), fate < 4));
        }
    }

    private UnaryOperator<NewJob> options(Random random) {
        String key = "k" + random.nextInt(8);
        int kind = random.nextInt(10);
        int priority = random.nextInt(3, 6);
        int tenant = random.nextInt(6);
        int known = committed.size();
        List<Long> parents = known == 0 || random.nextInt(5) > 0
                ? List.of()
                : random.ints(3, Math.max(0, known - 30), known)
                        .mapToObj(committed::get)
                        .toList();
        return plain -> {
            NewJob job = (tenant < 3 ? plain.tenant("t" + tenant) : plain)
                    .priority(priority)
                    .after(parents);
            job = kind < 6 ? job.group(key) : kind == 9 ? job.debounce(key) : job;
            return kind == 5 || kind == 6 ? job.unique(key) : job;
        };
    }

    private void produce(App node, Random random) {
        UnaryOperator<NewJob> options = options(random);
        long payload = random.nextLong();
        boolean rollsBack = random.nextInt(8) == 0;
        NewJob job = options.apply(NewJob.of(QUEUES.get(random.nextInt(2)), payload));
        boolean publishes = random.nextInt(6) == 0 && job.unique().isEmpty();
        Map<Long, String> made = new HashMap<>();
        long began = history.now();
        Throwable broke = catchThrowable(() -> node.inTransaction(tx -> {
            List<Enqueued> answers = publishes
                    ? node.jobs().publish("both", payload, options)
                    : List.of(node.jobs().enqueue(job));
            for (int i = 0; i < answers.size(); i++) {
                if (answers.get(i).created()) {
                    made.put(answers.get(i).id(), publishes ? QUEUES.get(i) : job.queue());
                    node.jdbc()
                            .update(
                                    "INSERT INTO produced VALUES (?)",
                                    answers.get(i).id());
                }
            }
            if (rollsBack) {
                tx.setRollbackOnly();
            }
        }));
        // After a broken connection, the commit may yet happen at any time.
        long ended = broke == null ? history.now() : Long.MAX_VALUE;
        made.forEach((id, queue) -> history.sent.add(new History.Sent(id, queue, job, began, ended)));
        if (broke == null && !rollsBack) {
            committed.addAll(made.keySet());
        }
    }

    private void operate(Random random) {
        App node = nodes.get(random.nextInt(2));
        long id = committed.isEmpty()
                ? 0
                : committed.get(committed.size() - 1 - random.nextInt(Math.min(60, committed.size())));
        int action = random.nextInt(10);
        if (action < 2) {
            history.cancelled.add(id);
            catchThrowable(() -> node.jobs().cancel(id));
        } else if (action < 7) {
            catchThrowable(() -> node.jobs().retry(id));
        } else if (action < 9) {
            catchThrowable(() -> node.queues().retryFailed(QUEUES.get(action % 2)));
        } else {
            db.texts("""
                    SELECT pg_terminate_backend(pid)::text FROM (
                        SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'
                        ORDER BY state = 'idle', random() LIMIT 1) victim
                    """);
        }
    }

    private Set<String> violations(int enqueuesEach) {
        List<CompletableFuture<Void>> producers = IntStream.range(0, 3)
                .mapToObj(n -> CompletableFuture.runAsync(
                        () -> {
                            Random random = new Random(SEED * 10 + n);
                            for (int i = 0; i < enqueuesEach; i++) {
                                produce(nodes.get(n % 2), random);
                                if (i % 2 == 0) {
                                    operate(random);
                                }
                            }
                        },
                        work -> new Thread(work).start()))
                .toList();
        producers.forEach(CompletableFuture::join);
        // Those that cannot be retried, since another job has their key, would hold their groups for ever.
        eventually(Duration.ofMinutes(3), () -> {
            assertThatCode(() -> db.jdbc()
                            .queryForList("SELECT id FROM rowcall.jobs WHERE state = 'failed'", Long.class)
                            .forEach(id -> {
                                if (!app.jobs().retry(id)) {
                                    history.cancelled.add(id);
                                    app.jobs().cancel(id);
                                }
                            }))
                    .doesNotThrowAnyException();
            assertThat(
                            db.number(
                                    "SELECT (SELECT count(*) FROM rowcall.jobs WHERE state IN ('scheduled', 'ready', 'running', 'failed')) + (SELECT count(*) FROM rowcall.wake)"))
                    .isZero();
        });
        return history.check(db);
    }

    @Test
    void everyPromiseHolds() {
        assertThat(violations(500)).as("with -Dseed=%d", SEED).isEmpty();

        assertThat(
                        List.of(
                                "state = 'succeeded' AND attempts > 1",
                                "last_error LIKE 'superseded%'",
                                "last_error LIKE 'parent cancelled%'",
                                "queue = 'heard'",
                                "group_key IS NOT NULL AND unique_key IS NOT NULL AND tenant IS NOT NULL AND state = 'succeeded'"))
                .as("things that the run should have met")
                .allMatch(condition -> db.jobs(condition) > 0);
    }

    @Test
    void theCheckerNamesEachRuleThatIsBrokenOnPurpose() {
        db.execute("""
                CREATE FUNCTION never_blocked() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.state := 'ready'; RETURN new; END $$;
                CREATE TRIGGER broken BEFORE INSERT ON rowcall.job FOR EACH ROW EXECUTE FUNCTION never_blocked();
                CREATE OR REPLACE FUNCTION rowcall.take_key(queue_name text, key_name text, taker bigint, key_window interval)
                RETURNS bigint LANGUAGE sql AS 'SELECT taker';
                CREATE OR REPLACE VIEW rowcall.running_job AS SELECT id, queue FROM rowcall.job WHERE false;
                CREATE OR REPLACE VIEW rowcall.announcing_queue AS SELECT name, settings, ''::text AS topic FROM rowcall.queue WHERE false
                """);
        // A backlog, so that the rules are needed.
        QUEUES.forEach(app.queues()::pause);
        Random random = new Random(SEED);
        IntStream.range(0, 400).forEach(n -> produce(app, random));
        QUEUES.forEach(app.queues()::resume);

        assertThat(violations(0))
                .map(violation -> violation.split(":")[0])
                .contains("order", "overlap", "uniqueness", "limit", "dependency", "event");
    }

    @Test
    void theCheckerFindsJobsThatAMissingWakeHasStranded() {
        db.execute("DROP TRIGGER leave_wakes ON rowcall.job");
        QUEUES.forEach(app.queues()::pause);
        Random random = new Random(SEED);
        IntStream.range(0, 100).forEach(n -> produce(app, random));
        QUEUES.forEach(app.queues()::resume);

        assertThat(violations(0)).anyMatch(violation -> violation.startsWith("stranded"));
    }
}

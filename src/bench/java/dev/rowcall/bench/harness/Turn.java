package dev.rowcall.bench.harness;

import dev.rowcall.bench.contender.Command;
import dev.rowcall.bench.contender.Engine;
import dev.rowcall.bench.contender.Payload;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.contender.Tally;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.util.StringUtils;

/** One contender alone on a fresh database. A scenario opens processes, loads jobs, starts the work and awaits it. */
public final class Turn implements AutoCloseable {

    private static final int HEAP_MEGABYTES = 1024;
    private static final long POLL_MILLIS = 20;
    private static final Duration STALLED = Duration.ofSeconds(30);
    private static final Duration LONGEST = Duration.ofMinutes(5);

    private static final String BACKLOG = """
            WITH backlog AS (
                SELECT n, '{"n":' || n || ',"due":0}' AS payload, clock_timestamp() AS run_at FROM generate_series(1, :jobs) n
            )
            """;

    private final Contender contender;
    private final String settings;
    private final boolean warmsUp;
    private final Contender.Tables tables;
    private final Postgres postgres;
    private final Children children;
    private final String database;
    private final SingleConnectionDataSource connection;
    private final JdbcClient sql;
    private final List<Child> open = new ArrayList<>();
    private final List<Child> workers = new ArrayList<>();

    /** The condition that the jobs meet whose end is awaited. */
    private String unfinished;

    private long startedAt;
    private long compiledAtStart;
    private double compilingShare;

    /** {@code settings} are a peer's, such as {@code threads=20 lower=4}. */
    Turn(Contender contender, String settings, boolean warmsUp, Postgres postgres, Children children) {
        this.warmsUp = warmsUp;
        this.settings = settings;
        this.contender = contender;
        this.tables = contender.tables;
        this.unfinished = tables.unfinished();
        this.postgres = postgres;
        this.children = children;
        this.database = postgres.createDatabase();
        this.connection = new SingleConnectionDataSource("jdbc:" + postgres.url(database), true);
        this.sql = JdbcClient.create(connection);
    }

    /** Adds a process. If it has handlers, they wait for {@link #start}. */
    public Child open(Setup setup) {
        return open(setup, HEAP_MEGABYTES);
    }

    public Child open(Setup setup, int heapMegabytes) {
        return open(contender.engine, setup, heapMegabytes, !setup.beans().isEmpty());
    }

    /** Adds a process of clients of the server, which wait for {@link #start}. */
    public void openClients(Class<? extends Engine> clients, Setup setup) {
        open(clients, setup, HEAP_MEGABYTES, true);
    }

    private Child open(Class<? extends Engine> engine, Setup setup, int heapMegabytes, boolean works) {
        Child child = children.get(contender, open.size() + 1, heapMegabytes);
        Setup tuned = setup;
        for (String setting : StringUtils.tokenizeToStringArray(settings, " ")) {
            tuned = tuned.with(setting.split("=")[0], setting.split("=")[1]);
        }
        child.ask(new Command.Open(engine, postgres.url(database), tuned));
        open.add(child);
        if (works) {
            workers.add(child);
        }
        return child;
    }

    /** Makes a backlog of the jobs numbered from 1. */
    public void load(int jobs) {
        if (tables.load() == null) {
            open.get(0).ask(new Command.EnqueueAll(jobs, 5000));
        } else {
            sql.sql(BACKLOG + tables.load())
                    .param("jobs", jobs)
                    .param("queue", Setup.QUEUE)
                    .update();
        }
        // Otherwise a peer's plans are made for an empty table, and luck decides when autovacuum mends that.
        sql.sql("VACUUM ANALYZE " + tables.jobs()).update();
    }

    /** Enqueues the jobs numbered from 1 as another application would, so that Rowcall's workers are notified. */
    public void enqueue(int jobs, long due) {
        sql.sql("SELECT count(rowcall.enqueue(?, json_build_object('n', n, 'due', ?))) FROM generate_series(1, ?) n")
                .params(Setup.QUEUE, due, jobs)
                .query()
                .singleValue();
    }

    /** From now on, the jobs that exist already are not waited for. */
    public void leaveOutJobsSoFar() {
        unfinished = "id > " + count("SELECT coalesce(max(id), 0) FROM " + tables.jobs());
    }

    /** Lets the disk and the processors come to rest, and sets the workers going. */
    public void start() throws InterruptedException {
        sql.sql("CHECKPOINT").update();
        children.awaitQuiet();
        askAll(workers, new Command.Work());
        askAll(open, new Command.AwaitCompilers(warmsUp));
        compiledAtStart = compiled();
        startedAt = Payload.now();
    }

    /** Loads, starts and awaits these many jobs. */
    public Drained drain(int jobs) throws InterruptedException {
        load(jobs);
        start();
        return await(jobs);
    }

    /** Waits until the database has every job's completion, ends the processes' turn, and checks what they ran. */
    public Drained await(int jobs) throws InterruptedException {
        return await(jobs, LONGEST);
    }

    public Drained await(int jobs, Duration longest) throws InterruptedException {
        Drained drained = awaitAtMost(jobs, longest);
        Checks.that(drained.finished() == jobs, "%s finished only %s in %s", contender, drained, longest);
        return drained;
    }

    /** The same, but a contender that has not finished this long after its first job is judged on what it has. */
    public Drained awaitAtMost(int jobs, Duration time) throws InterruptedException {
        List<Drained.Sample> samples = new ArrayList<>(List.of(new Drained.Sample(Payload.now(), 0)));
        long runs = 0;
        while (true) {
            Thread.sleep(POLL_MILLIS);
            runs = runs >= jobs
                    ? runs
                    : askAll(workers, new Command.CountRuns()).stream().reduce(0L, Long::sum);
            // Taken before a query, because the query sees what had committed when it began.
            long now = Payload.now();
            Drained.Sample moved = samples.get(samples.size() - 1);
            if (runs > moved.runs()) {
                samples.add(new Drained.Sample(now, runs));
            }
            if (runs >= jobs && isEmpty()) {
                return end(jobs, jobs, now, samples);
            }
            if (samples.size() > 1 && now - samples.get(1).at() > time.toNanos() / 1000) {
                return end(jobs, jobs - unfinished(), now, samples);
            }
            Checks.that(
                    now - moved.at() < STALLED.toNanos() / 1000,
                    "%s stalled after starting %d of %d jobs",
                    contender,
                    runs,
                    jobs);
        }
    }

    /** Waits until these many jobs have started, whatever others are left. */
    public Drained awaitStarts(int jobs) throws InterruptedException {
        for (int i = 0; askAll(workers, new Command.CountRuns()).stream().reduce(0L, Long::sum) < jobs; i++) {
            Checks.that(i * POLL_MILLIS < STALLED.toMillis(), "%s did not start all of %d jobs", contender, jobs);
            Thread.sleep(POLL_MILLIS);
        }
        return end(jobs, jobs, Payload.now(), List.of());
    }

    public long unfinished() {
        return count("SELECT count(*) FROM %s WHERE %s".formatted(tables.jobs(), unfinished));
    }

    /** The processor time that this turn's processes and the database's have used so far. */
    public Duration cpuTime() {
        return open.stream().map(Child::cpuTime).reduce(postgres.cpuTime(), Duration::plus);
    }

    public long count(String query) {
        return sql.sql(query).query(Long.class).single();
    }

    public JdbcClient sql() {
        return sql;
    }

    public String database() {
        return database;
    }

    /** A further connection, which the caller closes. */
    public Connection connect() throws SQLException {
        return DriverManager.getConnection(connection.getUrl());
    }

    @Override
    public void close() {
        try (connection) {
            measureCompiling();
            askAll(open, new Command.Close());
        } finally {
            postgres.dropDatabase(database);
        }
    }

    /** The time that a process's JIT compilers worked, as a share of the time from the start to the end. */
    double compilingShare() {
        return compilingShare;
    }

    private void measureCompiling() {
        if (startedAt != 0 && !open.isEmpty()) {
            compilingShare = 1000.0 * (compiled() - compiledAtStart) / open.size() / (Payload.now() - startedAt);
            askAll(open, new Command.AwaitCompilers(false));
        }
    }

    private long compiled() {
        return askAll(open, new Command.CompileTime()).stream().reduce(0L, Long::sum);
    }

    /** Asked only once all jobs have started, so that it takes nothing from the drain. */
    private boolean isEmpty() {
        return sql.sql("SELECT 1 FROM %s WHERE %s ORDER BY %s DESC LIMIT 1"
                        .formatted(tables.jobs(), unfinished, tables.newest()))
                .query(Integer.class)
                .optional()
                .isEmpty();
    }

    private Drained end(int jobs, long finished, long endedAt, List<Drained.Sample> samples) {
        measureCompiling();
        // Consumers before their server.
        List<Tally.Summary> tallies = new ArrayList<>(askAll(workers, new Command.Close()));
        open.removeAll(workers);
        tallies.addAll(askAll(open, new Command.Close()));
        open.clear();
        workers.clear();
        Drained drained = Drained.checked(contender, jobs, finished, endedAt, samples, tallies);
        if (tables.history() != null) {
            long kept = count(tables.history());
            Checks.that(kept >= finished, "%s finished %d jobs, but keeps %d as succeeded", contender, finished, kept);
        }
        return drained;
    }

    private static <R> List<R> askAll(List<Child> processes, Command<R> command) {
        List<CompletableFuture<R>> answers =
                processes.stream().map(child -> child.send(command)).toList();
        return answers.stream().map(CompletableFuture::join).toList();
    }
}

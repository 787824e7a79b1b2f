package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import com.zaxxer.hikari.HikariDataSource;
import dev.rowcall.Jobs;
import dev.rowcall.bench.contender.Command;
import dev.rowcall.bench.contender.Host;
import dev.rowcall.bench.contender.Payload;
import dev.rowcall.bench.contender.Pools;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.contender.Threads;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Checks;
import dev.rowcall.bench.harness.Child;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;
import tools.jackson.databind.json.JsonMapper;

/** What an enqueue costs its caller: transactions that insert an order, and then a job or a plain row of that JSON. */
public final class BusinessTransactions implements Scenario {

    private static final int AT_ONCE = 32;
    private static final String ENQUEUE = "with an enqueue";
    private static final String PLAIN = "with a plain insert";

    private static final String TABLES = """
            CREATE TABLE orders (id bigint PRIMARY KEY, amount numeric NOT NULL);
            CREATE TABLE outbox (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, queue text NOT NULL, payload json NOT NULL)
            """;

    @Override
    public String name() {
        return "business";
    }

    @Override
    public void run(Bench bench) throws Exception {
        bench.warmUp(name(), List.of(ENQUEUE, PLAIN), way -> measure(bench, way.equals(ENQUEUE), 5000));
        var turns = bench.rounds(
                List.of(ENQUEUE, PLAIN), way -> measure(bench, way.equals(ENQUEUE), bench.size(5000, 300)));
        Map<String, Figure> rates = bench.report().figures(turns, "commits/s", Long::doubleValue);
        bench.report().ratio("80% of a plain insert", rates.get(ENQUEUE), rates.get(PLAIN), ratio -> ratio >= 0.8);
    }

    private static long measure(Bench bench, boolean enqueues, int millis) throws InterruptedException {
        try (Turn turn = bench.begin(ROWCALL)) {
            turn.sql().sql(TABLES).update();
            Child application = turn.open(Setup.PRODUCER.withPool(AT_ONCE));
            turn.start();
            long micros = application.ask(new PlaceOrders(enqueues, millis));
            long orders = turn.count("SELECT count(*) FROM orders");
            long messages = enqueues ? turn.unfinished() : turn.count("SELECT count(*) FROM outbox");
            Checks.that(orders == messages, "%d orders left %d messages", orders, messages);
            return orders * 1_000_000 / micros;
        }
    }

    /** Answers with the microseconds that it took. */
    record PlaceOrders(boolean enqueues, long millis) implements Command<Long> {

        @Override
        public Long run(Host host) throws Exception {
            TransactionTemplate transactions = host.bean(TransactionTemplate.class);
            JdbcTemplate jdbc = host.bean(JdbcTemplate.class);
            Jobs jobs = host.bean(Jobs.class);
            Consumer<Payload> send = enqueues
                    ? message -> jobs.enqueue(Setup.QUEUE, message)
                    : message -> jdbc.update(
                            "INSERT INTO outbox (queue, payload) VALUES (?, ?::json)",
                            Setup.QUEUE,
                            JsonMapper.shared().writeValueAsString(message));
            AtomicInteger orders = new AtomicInteger();
            Threads threads = new Threads();
            Pools.awaitFull(host.bean(HikariDataSource.class));
            long start = Payload.now();
            threads.start(
                    AT_ONCE,
                    () -> () -> transactions.execute(transaction -> {
                        int order = orders.incrementAndGet();
                        jdbc.update("INSERT INTO orders (id, amount) VALUES (?, 9.99)", order);
                        send.accept(new Payload(order, 0));
                        return true;
                    }));
            Thread.sleep(millis);
            threads.stop();
            return Payload.now() - start;
        }
    }
}

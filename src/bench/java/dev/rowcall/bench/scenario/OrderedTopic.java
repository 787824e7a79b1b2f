package dev.rowcall.bench.scenario;

import static dev.rowcall.bench.harness.Contender.ROWCALL;

import dev.rowcall.Job;
import dev.rowcall.Jobs;
import dev.rowcall.bench.contender.Command;
import dev.rowcall.bench.contender.EmptyHandler;
import dev.rowcall.bench.contender.Host;
import dev.rowcall.bench.contender.Payload;
import dev.rowcall.bench.contender.Setup;
import dev.rowcall.bench.contender.Tally;
import dev.rowcall.bench.harness.Bench;
import dev.rowcall.bench.harness.Child;
import dev.rowcall.bench.harness.Drained;
import dev.rowcall.bench.harness.Figure;
import dev.rowcall.bench.harness.Scenario;
import dev.rowcall.bench.harness.Turn;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.springframework.beans.factory.BeanRegistrar;
import org.springframework.beans.factory.BeanRegistry;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.transaction.support.TransactionTemplate;

/** Five threads publish to three subscribers under 100 ordered keys, ten messages to a transaction, in the process that handles them. */
public final class OrderedTopic implements Scenario {
    private static final List<String> SUBSCRIBERS = List.of("first", "second", "third");
    private static final int PUBLISHERS = 5;
    private static final String TOPIC = "messages through the topic";
    private static final String PLAIN = "plain jobs";

    @Override
    public String name() {
        return "topic";
    }

    @Override
    public void run(Bench bench) throws Exception {
        var turns = bench.inTurns(
                name(),
                List.of(TOPIC, PLAIN),
                entrant -> entrant.equals(TOPIC)
                        ? publish(bench)
                        : EmptyJobs.drain(bench, ROWCALL, bench.size(50_000, 1000))
                                .rate());
        Map<String, Figure> rates = bench.report().figures(turns, "a second", Double::doubleValue);
        bench.report().value("1,200 messages a second, in order", rates.get(TOPIC), rate -> rate >= 1200);
        bench.report().compare("its ratio to the plain drain", rates.get(TOPIC), rates.get(PLAIN));
    }

    private static double publish(Bench bench) throws InterruptedException {
        try (Turn turn = bench.begin(ROWCALL)) {
            Setup setup = Setup.handledBy(Application.class);
            for (String queue : SUBSCRIBERS) {
                setup = setup.with("rowcall.queues." + queue + ".topics", "events");
            }
            Child process = turn.open(setup);
            turn.start();
            int messages = bench.size(15_000, 200);
            process.ask(new Publish(messages));
            Drained drained = turn.await(messages * SUBSCRIBERS.size());
            Groups.checkOrder(turn);
            return drained.rate() / SUBSCRIBERS.size();
        }
    }

    record Publish(int messages) implements Command<Void> {
        @Override
        public Void run(Host host) throws InterruptedException, ExecutionException {
            Jobs jobs = host.bean(Jobs.class);
            TransactionTemplate transactions = host.bean(TransactionTemplate.class);
            ExecutorService threads = Executors.newFixedThreadPool(PUBLISHERS);
            // Each has twenty keys of its own, so that a key's messages commit in order.
            List<Callable<Void>> publishers = IntStream.range(0, PUBLISHERS)
                    .<Callable<Void>>mapToObj(publisher -> () -> {
                        for (int batch = publisher; batch < messages / 10; batch += PUBLISHERS) {
                            IntStream numbers = IntStream.range(10 * batch, 10 * batch + 10);
                            transactions.executeWithoutResult(transaction -> numbers.forEach(
                                    n -> jobs.publish("events", new Payload(n, 0), job -> job.group("k" + n % 100))));
                        }
                        return null;
                    })
                    .toList();
            for (Future<Void> publisher : threads.invokeAll(publishers)) {
                publisher.get();
            }
            threads.shutdown();
            return null;
        }
    }

    @Import(Handlers.class)
    static class Application {}

    static class Handlers implements BeanRegistrar {
        @Override
        public void register(BeanRegistry registry, Environment environment) {
            SUBSCRIBERS.forEach(queue -> registry.registerBean(
                    queue,
                    EmptyHandler.class,
                    bean -> bean.supplier(context -> new EmptyHandler() {
                        @Override
                        public String queue() {
                            return queue;
                        }

                        @Override
                        public void handle(Job<Payload> job) {
                            Tally.started(new Payload(
                                    SUBSCRIBERS.size() * job.payload().n() + SUBSCRIBERS.indexOf(queue) + 1, 0));
                        }
                    })));
        }
    }
}

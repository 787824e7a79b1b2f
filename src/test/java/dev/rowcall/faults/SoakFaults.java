package dev.rowcall.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.faults.load.Load;
import dev.rowcall.faults.rig.Node;
import dev.rowcall.faults.rig.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.parallel.Isolated;
import org.springframework.boot.convert.DurationStyle;
import tools.jackson.databind.JsonNode;

/** The mixed workload at a steady rate with no fault, and a short history. Nothing may keep growing. */
@EnabledIfSystemProperty(named = "faults.soak", matches = ".+")
@Isolated
class SoakFaults {
    private static final int SAMPLES = 60;
    private static final int RATE = 250;

    @Test
    void heapThreadsConnectionsAndTablesLevelOff() throws Exception {
        Duration length = DurationStyle.detectAndParse(System.getProperty("faults.soak"));
        try (Rig rig = new Rig("soak")) {
            rig.start(3, "rowcall.defaults.keep-succeeded=1m", "rowcall.defaults.keep-failed=1m");
            Map<String, List<Long>> samples = new TreeMap<>();
            try (Load load = new Load(rig, 1, RATE)) {
                long began = System.nanoTime();
                for (int i = 1; i <= SAMPLES; i++) {
                    TimeUnit.NANOSECONDS.sleep(began + length.toNanos() * i / SAMPLES - System.nanoTime());
                    sample(rig)
                            .forEach((name, value) -> samples.computeIfAbsent(name, any -> new ArrayList<>())
                                    .add(value));
                }
                load.settle(Duration.ofMinutes(1));
                rig.publish("%d jobs in %s. The highest sample of each fifth:%n%n".formatted(load.jobs(), length)
                        + samples.entrySet().stream()
                                .map(series -> "- %s: %s%n".formatted(series.getKey(), peaks(series.getValue())))
                                .collect(Collectors.joining()));
                assertThat(load.testimony().violations).isEmpty();
            }
            assertThat(rig.cluster().number("SELECT count(*) FROM rowcall.jobs WHERE finished_at IS NULL"))
                    .isZero();
            assertThat(rig.nodes()).flatMap(Node::exits).isEmpty();
            assertThat(rig.nodes())
                    .allSatisfy(node -> assertThat(node.log().contains("fell silent"))
                            .as("a live worker was taken for dead")
                            .isFalse());
            // Steady growth from nothing would put the last fifth two thirds above the middle one.
            assertThat(samples).allSatisfy((name, series) -> {
                long allowance = name.endsWith("kB") ? 512 : 0;
                assertThat((double) peaks(series).get(4))
                        .as(name)
                        .isLessThan(1.2 * peaks(series).get(2) + allowance);
            });
        }
    }

    private static Map<String, Long> sample(Rig rig) {
        Map<String, Long> sample = new HashMap<>();
        for (Node node : rig.nodes()) {
            JsonNode vitals = node.get("/vitals").is(200).json();
            sample.merge(
                    "a worker's heap after a collection, kB", vitals.get("heap").longValue() / 1024, Math::max);
            sample.merge("a worker's threads", vitals.get("threads").longValue(), Math::max);
        }
        sample.put(
                "connections",
                rig.cluster().number("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"));
        rig.cluster()
                .jdbc()
                .query(
                        "SELECT relname, pg_table_size(relid), pg_indexes_size(relid) FROM pg_stat_user_tables WHERE schemaname = 'rowcall'",
                        row -> {
                            sample.put("table " + row.getString(1) + ", kB", row.getLong(2) / 1024);
                            sample.put("indexes of " + row.getString(1) + ", kB", row.getLong(3) / 1024);
                        });
        return sample;
    }

    private static List<Long> peaks(List<Long> series) {
        int fifth = SAMPLES / 5;
        return IntStream.range(0, 5)
                .mapToObj(i -> Collections.max(series.subList(i * fifth, (i + 1) * fifth)))
                .toList();
    }
}

package dev.rowcall.internal.console;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class ConsolePartsTest {
    private static final Instant NOW = Instant.parse("2030-01-31T09:00:00Z");

    @Test
    void aSnapshotIsDiagnosedFromFiveMinutesOn() {
        assertThat(Diagnoses.ofFleet(List.of(), 299, NOW)).isEmpty();
        assertThat(Diagnoses.ofFleet(List.of(), Double.NaN, NOW)).isEmpty();
        assertThat(Diagnoses.ofFleet(List.of(), 3900, NOW))
                .extracting(Diagnosis::finding)
                .containsExactly("A long transaction has held back cleanup for 1 h 5 min");
    }

    @Test
    void indentingMovesOnlyTheWhiteSpaceBetweenTokens() {
        assertThat(IndentedJson.of(" {\"a\" : [ ],\"b\":[1E+2,{}]}"))
                .isEqualTo("{\n  \"a\": [],\n  \"b\": [\n    1E+2,\n    {}\n  ]\n}");
        Random random = new Random(7);
        JsonMapper json = JsonMapper.shared();
        for (int i = 0; i < 2000; i++) {
            String compact = json.writeValueAsString(value(random, 4));
            assertThat(json.readTree(IndentedJson.of(compact))).hasToString(compact);
        }
    }

    private static Object value(Random random, int depth) {
        List<Object> items = Stream.generate(() -> value(random, depth - 1))
                .limit(depth == 0 ? 0 : random.nextInt(3))
                .toList();
        String text = random.ints(random.nextInt(6), 0, 10)
                .mapToObj(at -> "\"\\{}[],: \n".substring(at, at + 1))
                .collect(Collectors.joining());
        return List.of(items, Map.of(text, items), text, random.nextLong()).get(random.nextInt(4));
    }
}

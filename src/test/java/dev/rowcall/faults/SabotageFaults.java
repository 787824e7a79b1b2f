package dev.rowcall.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.faults.checker.History;
import dev.rowcall.faults.load.Fault;
import dev.rowcall.faults.load.Load;
import dev.rowcall.faults.rig.Rig;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Shows that the checker can fail. The proxy takes safeguards out of the SQL on its way, so the product needs no switch. */
@Isolated
class SabotageFaults {
    private final Set<String> unmatched = ConcurrentHashMap.newKeySet();

    @Test
    void withoutTheFenceAFrozenWorkersEffectComesTwice() throws Exception {
        Map<String, String> alwaysCompletes = Map.of(
                "(?s)job WHERE id = \\$1 AND claim = \\$2 RETURNING.*FROM ended",
                "$0 RIGHT JOIN (SELECT \\$1 AS id) asked USING (id)");

        assertThat(brokenRules("no-fence", alwaysCompletes, Fault.FREEZE, 2)).contains("effect");
    }

    @Test
    void withoutTheWakeUpJobsAreStranded() throws Exception {
        Map<String, String> leavesNoWake = Map.of("WHEN \\(old.watched OR old.line <> ''\\)", "WHEN (false)");

        assertThat(brokenRules("no-wake", leavesNoWake, Fault.HELD_SNAPSHOT, 4)).contains("stranded");
    }

    @Test
    void withoutTheLimitsLockTooManyRun() throws Exception {
        Map<String, String> locksNothing = Map.of("pg_advisory_xact_lock(\\(\\$1\\) WHERE \\$2)", "$1");

        assertThat(brokenRules("no-lock", locksNothing, Fault.DELAY, 4)).contains("limit");
    }

    @Test
    void withoutTheOtherSafeguardsTheOtherRulesAreNamed() throws Exception {
        Map<String, String> broken = Map.of(
                "THEN 'ready' ELSE 'blocked' END", "THEN 'ready' ELSE 'ready' END",
                "IF key_name IS NOT NULL AND", "IF false AND",
                "IF topic IS NULL THEN", "IF true THEN",
                "AND next_tick::text = given.tick::timestamptz::text", "",
                "AND at > statement_timestamp\\(\\) - ", "AND false $0",
                "AND run_at <= statement_timestamp\\(\\) AND losses", "AND losses",
                "to_jsonb\\(\\$1::text\\) ORDER BY name", "$0 LIMIT 1",
                "\0ROLLBACK\0", "\0COMMIT\0",
                "FROM ended WHERE keep = 1", "$0 AND id % 10 > 0",
                "attempts - forgiven AS spent, lane", "0 AS spent, lane");

        assertThat(brokenRules("no-other-safeguards", broken, Fault.DELAY, 4))
                .contains(
                        "group",
                        "order",
                        "dependency",
                        "unique",
                        "event",
                        "tick",
                        "rate",
                        "early",
                        "topic",
                        "rollback",
                        "loss",
                        "attempts");
    }

    private Set<String> brokenRules(String name, Map<String, String> replacements, Fault fault, int times)
            throws Exception {
        unmatched.addAll(replacements.keySet());
        try (Rig rig = new Rig(name, sql -> rewrite(sql, replacements))) {
            rig.start(3);
            try (Load load = new Load(rig, 1, 800)) {
                load.inflict(List.of(List.of(fault)), () -> load.count(fault) >= times && load.jobs() >= 10_000);
                load.settle(Duration.ofSeconds(5));

                History history = History.read(rig, load.testimony());
                history.violations()
                        .forEach((rule, all) -> System.out.printf("%s: %d like %s%n", name, all.size(), all.get(0)));
                assertThat(unmatched).as("patterns that no statement matched").isEmpty();
                return history.violations().keySet();
            }
        }
    }

    private String rewrite(String sql, Map<String, String> replacements) {
        String text = sql;
        for (Map.Entry<String, String> replacement : replacements.entrySet()) {
            String before = text;
            text = text.replaceAll(replacement.getKey(), replacement.getValue());
            if (!text.equals(before)) {
                unmatched.remove(replacement.getKey());
            }
        }
        return text;
    }
}

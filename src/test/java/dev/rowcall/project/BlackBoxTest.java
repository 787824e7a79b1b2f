package dev.rowcall.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Feature tests go through the public API or a fixture's verb, so a change of tables or classes leaves them alone. */
class BlackBoxTest {

    private static final Path TESTS = Path.of("src/test/java/dev/rowcall");

    /** The fixture's verbs, and the tests that are about the schema, its migrations or its plans. */
    private static final List<String> MAY_NAME_TABLES = List.of(
            "fixture/tables",
            "internal",
            "database/SchemaTest.java",
            "database/PlansTest.java",
            "database/OldSnapshotTest.java",
            "database/ChangeDataCaptureTest.java",
            "release",
            "faults/SabotageFaults.java",
            "faults/checker",
            "project/ArchitectureTest.java",
            "project/SchemaReferenceTest.java",
            "project/BlackBoxTest.java");

    /** One fixture, and the tests that are about the classes themselves. */
    private static final List<String> MAY_NAME_CLASSES = List.of(
            "fixture/Internals.java",
            "internal",
            "autoconfigure",
            "project/ArchitectureTest.java",
            "project/BlackBoxTest.java");

    private static final Pattern INTERNAL_CLASS = Pattern.compile("dev\\.rowcall\\.internal[\\w.]*");

    @Test
    void noFeatureTestNamesAPrivateTable() throws IOException {
        assertThat(uses(privateName(), MAY_NAME_TABLES))
                .as("Use the view rowcall.jobs, or a verb in dev.rowcall.fixture.tables")
                .isEmpty();
    }

    @Test
    void noFeatureTestNamesAnInternalClass() throws IOException {
        assertThat(uses(INTERNAL_CLASS, MAY_NAME_CLASSES))
                .as("Use the public API, or a verb of dev.rowcall.fixture.Internals")
                .isEmpty();
    }

    @Test
    void theSearchFindsWhatIsPrivateAndNothingPublic() throws IOException {
        Pattern privateName = privateName();

        assertThat(List.of(
                        "DELETE FROM rowcall.job",
                        "SELECT rowcall.retry(1, false)",
                        "ALTER SEQUENCE rowcall.job_id_seq RESTART",
                        "WHERE relname = 'turn'",
                        "SET search_path = rowcall; TABLE finished_job"))
                .allMatch(privateName.asPredicate());
        assertThat(List.of(
                        "SELECT unique_key FROM rowcall.jobs",
                        "SELECT rowcall.enqueue('q', '1')",
                        "rowcall.worker.lease=2s",
                        "package dev.rowcall.job;"))
                .noneMatch(privateName.asPredicate());
        assertThat(uses(privateName, List.of())).anyMatch(use -> use.contains("Fleet.java"));
        assertThat(uses(INTERNAL_CLASS, List.of())).anyMatch(use -> use.contains("Internals.java"));
    }

    /** Matches the schema's private objects by their qualified names, and by bare names that can mean nothing else. */
    private static Pattern privateName() throws IOException {
        String schema = Files.readString(Path.of("src/test/resources/surface/schema.txt"));
        Set<String> names = firstGroups("(?m)^(?:table|view|function) (\\w+)", schema);
        names.removeAll(Set.of("jobs", "enqueue"));
        Set<String> bare = firstGroups("(?m)(?:^table|^view|, index(?: UNIQUE)?) ([a-z]+_\\w+)", schema);
        bare.removeAll(firstGroups("(?m)^view jobs, column \\d+: (\\w+)", schema));
        // Sequences and Flyway's history are not in the snapshot. They have an underscore, which no property has.
        return Pattern.compile("(?<![\\w.])rowcall\\.(%1$s|[a-z]+_\\w+)(?![\\w.-])|relname = '(%1$s)'|\\b(%2$s)\\b"
                .formatted(String.join("|", names), String.join("|", bare)));
    }

    private static Set<String> firstGroups(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toSet());
    }

    /** Each match outside the exempt files and folders, as "file: text". */
    private static List<String> uses(Pattern pattern, List<String> exempt) throws IOException {
        List<String> uses = new ArrayList<>();
        try (Stream<Path> files = Files.walk(TESTS)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Path name = TESTS.relativize(file);
                if (exempt.stream().noneMatch(name::startsWith)) {
                    pattern.matcher(Files.readString(file))
                            .results()
                            .map(MatchResult::group)
                            .forEach(text -> uses.add(name + ": " + text));
                }
            }
        }
        return uses;
    }
}

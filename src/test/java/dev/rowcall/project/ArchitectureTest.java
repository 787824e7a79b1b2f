package dev.rowcall.project;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Transactional;

/** Holds the code to the rules that docs/architecture.md states. */
class ArchitectureTest {

    private static final JavaClasses MAIN = new ClassFileImporter().importPath("target/classes");
    private static final Path PAGE = Path.of("docs/architecture.md");
    private static final String[] ADAPTERS = {"..internal.http", "..internal.sqs", "..internal.console"};

    @Test
    void aPackageImportsOnlyTheApiAndThePackagesBelowItInTheTable() throws IOException {
        List<String> layers = matches("(?m)^\\| `([a-z.]+)` \\|", section("Packages")).stream()
                .map(name -> "dev.rowcall." + name)
                .toList();

        assertThat(MAIN.stream().map(JavaClass::getPackageName).distinct().filter(name -> !name.equals("dev.rowcall")))
                .containsExactlyInAnyOrderElementsOf(layers);
        for (int layer = 1; layer < layers.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAPackage(layers.get(layer))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(layers.subList(0, layer).toArray(String[]::new))
                    .check(MAIN);
        }
        noClasses()
                .that()
                .resideInAPackage("dev.rowcall")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.rowcall.*..")
                .check(MAIN);
        noClasses()
                .that()
                .resideInAPackage("dev.rowcall.test")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.rowcall.service")
                .check(MAIN);
    }

    @Test
    void adaptersNeverUseTheStore() {
        noClasses()
                .that()
                .resideInAnyPackage(ADAPTERS)
                .should()
                .dependOnClassesThat()
                .resideInAPackage("..internal.store..")
                .check(MAIN);
    }

    @Test
    void noSqlLivesOutsideTheStore() {
        // The service runs two statements of its own, to set up its embedded server.
        noClasses()
                .that()
                .resideOutsideOfPackages("..store..", "..service")
                // It knows java.sql.Date and Timestamp as types in a payload.
                .and()
                .haveNameNotMatching(".*\\.LegacyDates.*")
                // It stands in for Spring Boot's DataSource.
                .and()
                .haveNameNotMatching(".*\\.NoDatabaseAutoConfiguration.*")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.sql", "org.springframework.jdbc..", "org.postgresql..")
                .orShould()
                .dependOnClassesThat()
                .haveNameMatching(".*\\.connection\\.Sql(Statement)?")
                .check(MAIN);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            INSERT INTO rowcall\\.job\\b         ; JobSql.java
            INSERT INTO rowcall\\.finished_job\\b; JobSql.java
            ['"][gd]:                            ; LineKeys.java
            """)
    void aJobsInsertTheWriteOfHistoryAndAKeysEncodingEachStandInOneFile(String text, String file) throws IOException {
        List<String> found = new ArrayList<>();
        try (Stream<Path> sources = Files.walk(Path.of("src/main/java"))) {
            for (Path source : sources.filter(Files::isRegularFile).toList()) {
                if (Pattern.compile(text).matcher(Files.readString(source)).find()) {
                    found.add(source.getFileName().toString());
                }
            }
        }

        assertThat(found).containsExactly(file);
    }

    @Test
    void onlyTheWiringLooksBeansUp() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..autoconfigure")
                .and()
                .haveNameNotMatching(
                        ".*\\.(PrivateContext.*|PrivateServlet|HttpApi|SqsApi|Console|TesterConfiguration)")
                .should()
                .dependOnClassesThat()
                .haveSimpleName("PrivateContext")
                .check(MAIN);
    }

    @Test
    void theScheduledPollerCallsTheTransactionalClaim() {
        JavaClass poller = MAIN.get("dev.rowcall.internal.worker.JobPoller");

        assertThat(poller.getMethod("poll").isAnnotatedWith(Scheduled.class)).isTrue();
        assertThat(poller.getMethodCallsFromSelf())
                .filteredOn(call -> call.getTarget().isAnnotatedWith(Transactional.class))
                .extracting(call -> call.getTargetOwner().getSimpleName() + '.' + call.getName())
                .containsExactly("JobClaimer.claimAfter");
    }

    @Test
    void aPlainJobsPathHasAtMostFourteenClassesAndEachIsCalledByAnEarlierOne() throws IOException {
        List<String> path = matches("(?m)^\\| \\d+ \\| `(\\w+)", section("A job's path"));

        assertThat(path).hasSizeBetween(2, 14);
        // The poller begins the worker's half: a schedule or a notification starts it, perhaps in another process.
        assertThat(path.subList(1, path.size()))
                .filteredOn(name -> !name.equals("JobPoller"))
                .allSatisfy(name -> assertThat(MAIN.stream()
                                .filter(type -> type.getSimpleName().equals(name))
                                .flatMap(type -> type.getAccessesToSelf().stream())
                                .map(call -> call.getOriginOwner().getName().replaceAll(".*\\.|\\$.*", "")))
                        .as("the callers of %s", name)
                        .containsAnyElementsOf(path.subList(0, path.indexOf(name))));
    }

    @Test
    void everyClassAndMethodThatThePageNamesExists() throws IOException {
        Set<String> names = MAIN.stream()
                .flatMap(type -> Stream.concat(
                        Stream.of(type.getSimpleName()),
                        type.getMembers().stream().map(member -> type.getSimpleName() + '.' + member.getName())))
                .collect(Collectors.toSet());

        assertThat(matches("`([A-Z][a-z]\\w+(\\.\\w+)?)`", Files.readString(PAGE)))
                .filteredOn(name -> !name.endsWith("Test"))
                .isNotEmpty()
                .filteredOn(name -> !names.contains(name))
                .isEmpty();
    }

    @Test
    void aHostNeedsNoneOfTheOptionalDependencies() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..console", "..sqs", "..http", "..service")
                .and()
                .haveNameNotMatching(".*(HttpConfiguration|ResponseJsonConfiguration.*)")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.springframework.web..", "org.springframework.http..", "jakarta.servlet..", "io.zonky..")
                .check(MAIN);
    }

    @Test
    void onlyTheDatabasesClockIsRead() {
        assertThat(MAIN.stream()
                        .flatMap(type -> type.getMethodCallsFromSelf().stream())
                        .map(call -> call.getTarget().getFullName()))
                .contains("java.lang.System.nanoTime()")
                .noneMatch(method ->
                        method.matches("java\\.time\\.\\w+\\.now\\(.*|java\\.time\\.Clock.*|.*currentTimeMillis.*"));
    }

    @Test
    void everyPackageIsCheckedForNullness() {
        assertThat(MAIN.stream().map(JavaClass::getPackage).distinct())
                .allMatch(pkg -> pkg.isAnnotatedWith(NullMarked.class));
    }

    @Test
    void anInternalClassIsPublicOnlyIfAnotherPackageUsesItOrAPublicSignatureNamesIt() {
        assertThat(MAIN.stream()
                        .filter(type -> type.getPackageName().contains(".internal.")
                                && type.isTopLevelClass()
                                && !type.getSimpleName().startsWith("Jte"))
                        .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC)))
                .isNotEmpty()
                .filteredOn(type -> type.getDirectDependenciesToSelf().stream()
                                .allMatch(
                                        use -> use.getOriginClass().getPackage().equals(type.getPackage()))
                        && !isInAPublicSignature(type))
                .extracting(JavaClass::getName)
                .isEmpty();
    }

    private static boolean isInAPublicSignature(JavaClass type) {
        return MAIN.stream()
                .filter(owner -> !owner.getName().startsWith(type.getName())
                        && owner.getModifiers().contains(JavaModifier.PUBLIC))
                .flatMap(owner -> owner.getCodeUnits().stream())
                .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
                .anyMatch(member -> member.getAllInvolvedRawTypes().contains(type));
    }

    private static String section(String heading) throws IOException {
        return matches("(?s)\n## " + heading + "\n(.*?)\n## ", Files.readString(PAGE))
                .get(0);
    }

    private static List<String> matches(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}

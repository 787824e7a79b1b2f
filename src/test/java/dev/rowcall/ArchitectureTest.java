package dev.rowcall;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final JavaClasses MAIN = new ClassFileImporter().importPath("target/classes");

    /** Each may import those after it, and the API. */
    private static final List<String> LAYERS = List.of(
            "test",
            "service",
            "autoconfigure",
            "internal.console",
            "internal.sqs",
            "internal.http",
            "internal.actuator",
            "internal.consumer",
            "internal.worker",
            "internal.upkeep",
            "internal.queue",
            "internal.wakeup",
            "internal.store",
            "internal.settings",
            "internal.json");

    @Test
    void importsOnlyPointDownAndToTheApi() {
        assertThat(MAIN.stream().map(JavaClass::getPackageName).distinct().filter(name -> !name.equals("dev.rowcall")))
                .containsExactlyInAnyOrderElementsOf(
                        LAYERS.stream().map(layer -> "dev.rowcall." + layer).toList());
        for (int layer = 1; layer < LAYERS.size(); layer++) {
            String[] above = LAYERS.subList(0, layer).stream()
                    .map(name -> "dev.rowcall." + name)
                    .toArray(String[]::new);
            noClasses()
                    .that()
                    .resideInAPackage("dev.rowcall." + LAYERS.get(layer))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(above)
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
    void noSqlLivesOutsideTheStore() {
        // The service runs two statements of its own, to set up its embedded server.
        noClasses()
                .that()
                .resideOutsideOfPackages("..store", "..service")
                // It knows java.sql.Date and Timestamp as types in a payload.
                .and()
                .haveNameNotMatching(".*\\.LegacyDates.*")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.sql", "org.springframework.jdbc..", "org.postgresql..")
                .check(MAIN);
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
    void anInternalClassIsPublicOnlyIfAnotherPackageUsesIt() {
        assertThat(MAIN.stream()
                        .filter(type -> type.getPackageName().contains(".internal.")
                                && type.isTopLevelClass()
                                && !type.getSimpleName().startsWith("Jte"))
                        .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC)))
                .isNotEmpty()
                .filteredOn(type -> type.getDirectDependenciesToSelf().stream()
                        .allMatch(use -> use.getOriginClass().getPackage().equals(type.getPackage())))
                .extracting(JavaClass::getName)
                .isEmpty();
    }
}

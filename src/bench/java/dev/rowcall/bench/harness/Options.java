package dev.rowcall.bench.harness;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.springframework.util.StringUtils;

/**
 * The system properties that Maven's profile passes on.
 *
 * @param rounds the measured turns of each contender
 * @param rowcallJvm extra options for Rowcall's JVMs
 * @param rowcallClasspath without the test dependencies, of which Spring Boot would configure JPA and Flyway
 */
public record Options(
        List<Contender> contenders,
        boolean tiny,
        int rounds,
        List<String> rowcallJvm,
        String rowcallClasspath,
        Path sources,
        Path output) {

    public static Options read() {
        boolean tiny =
                chosen("bench.size", List.of("full", "tiny"), size -> size).equals(List.of("tiny"));
        int rounds = Integer.getInteger("bench.rounds", tiny ? 1 : 3);
        if (rounds < 1) {
            throw new IllegalArgumentException("bench.rounds is " + rounds + "; it must be 1 or more.");
        }
        return new Options(
                chosen("bench.contenders", List.of(Contender.values()), Contender::key),
                tiny,
                rounds,
                List.of(StringUtils.tokenizeToStringArray(System.getProperty("bench.jvm"), " ")),
                System.getProperty("bench.classpath"),
                Path.of(System.getProperty("bench.sources")),
                Path.of(System.getProperty("bench.output")));
    }

    /** Those that the property lists with commas, or all if it is empty. */
    public static <T> List<T> chosen(String property, List<T> all, Function<T, String> name) {
        List<String> known = all.stream().map(name).toList();
        List<String> asked = Arrays.asList(StringUtils.tokenizeToStringArray(System.getProperty(property), ","));
        if (!known.containsAll(asked)) {
            throw new IllegalArgumentException("%s is %s; choose from %s.".formatted(property, asked, known));
        }
        return all.stream()
                .filter(one -> asked.isEmpty() || asked.contains(name.apply(one)))
                .toList();
    }
}

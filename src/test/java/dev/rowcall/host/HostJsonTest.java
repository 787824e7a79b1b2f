package dev.rowcall.host;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.annotations.SerializedName;
import dev.rowcall.JobState;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.context.annotation.Bean;
import org.springframework.http.converter.json.GsonHttpMessageConverter;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.json.JsonMapper;

/** Hosts that do not have Spring Boot's Jackson starter, or have several mappers. */
class HostJsonTest extends DatabaseTest {

    private static final String[] OTHER_LIBRARIES = {
        "com.fasterxml.jackson.databind", "jakarta.json.bind", "com.google.gson"
    };

    private final ClassLoader everything = Thread.currentThread().getContextClassLoader();

    @AfterEach
    void restoreClassLoader() {
        Thread.currentThread().setContextClassLoader(everything);
    }

    private AppBuilder withoutStarter(String... hiddenPackages) {
        List<String> hidden = new ArrayList<>(List.of(hiddenPackages));
        hidden.add(JacksonAutoConfiguration.class.getName());
        Thread.currentThread().setContextClassLoader(new FilteredClassLoader(hidden.toArray(String[]::new)));
        return app().without(JacksonAutoConfiguration.class.getName());
    }

    private AppBuilder onGson() {
        return withoutStarter("com.fasterxml.jackson.databind").web().beans(People.class);
    }

    record Person(@SerializedName("first_name") String firstName) {}

    @RestController
    static class People {
        @GetMapping("/person")
        Person person() {
            return new Person("Ada");
        }
    }

    private String response() {
        return Http.call("GET", app.url("/person"), "").join().body();
    }

    @Test
    void aWebApplicationWhoseResponsesWouldSwitchIsRefused() {
        assertThat(onGson().refusal())
                .contains("from Gson to Jackson 3", "GsonHttpMessageConverter", "spring-boot-starter-jackson");
    }

    @Test
    void aPreferenceThatSpringBootDoesNotActOnIsNoChoice() {
        assertThat(onGson().with("spring.http.converters.preferred-json-mapper=gson")
                        .refusal())
                .contains("Gson");
    }

    @Test
    void itKeepsItsResponsesOnceItHasChosenItsConverter() {
        onGson().bean(GsonHttpMessageConverter.class, new GsonHttpMessageConverter())
                .start();
        assertThat(response()).isEqualTo("{\"first_name\":\"Ada\"}");
    }

    @Test
    void rowcallsOwnApiWorksBesideThatConverter() {
        onGson().with(Api.ENABLED)
                .bean(GsonHttpMessageConverter.class, new GsonHttpMessageConverter())
                .start();
        Http.Answer answer = Http.call(
                        "POST", app.url("/rowcall/v1/queues/q/jobs"), "{\"payload\": {\"n\": 1}}", Api.KEY)
                .join();
        assertThat(app.job(Long.parseLong(answer.text("/id"))).payload(Map.class))
                .isEqualTo(Map.of("n", 1));
    }

    @Test
    void itMayChooseJackson() {
        app().web().beans(People.class).start();
        assertThat(response()).isEqualTo("{\"firstName\":\"Ada\"}");
        onGson().with("spring.http.converters.preferred-json-mapper=jackson").start();
        assertThat(response()).isEqualTo("{\"firstName\":\"Ada\"}");
    }

    @Test
    void aWebApplicationWithNoOtherLibraryStarts() {
        withoutStarter(OTHER_LIBRARIES).web().start();
    }

    @Test
    void aWorkerNeedsNoStarterWhateverElseItHas() {
        withoutStarter()
                .handler("q", Person.class, job -> job.result(job.payload()))
                .start();
        assertThat(app.awaitState(app.enqueue("q", new Person("Ada")), JobState.SUCCEEDED)
                        .result(Person.class))
                .isEqualTo(new Person("Ada"));
    }

    @Test
    void jacksonsSettingsAreHonouredOrRefused() {
        String snakeCase = "spring.jackson.property-naming-strategy=SNAKE_CASE";
        app(snakeCase)
                .handler("q", Person.class, job -> job.result(job.payload().firstName()))
                .start();
        assertThat(app.awaitState(app.enqueue("q", Map.of("first_name", "Ada")), JobState.SUCCEEDED)
                        .result(String.class))
                .isEqualTo("Ada");

        assertThat(withoutStarter().with(snakeCase).refusal())
                .contains("spring.jackson.property-naming-strategy", "spring-boot-starter-jackson");
    }

    static class TwoMappers {
        @Bean
        JsonMapper partners() {
            return new JsonMapper();
        }

        @Bean
        JsonMapper archive() {
            return new JsonMapper();
        }
    }

    @Test
    void amongSeveralMappersTheStartSaysHowToNameOne() {
        assertThat(app().beans(TwoMappers.class).refusal()).contains("partners", "archive", "@Primary");
    }
}

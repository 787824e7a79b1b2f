package dev.rowcall.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.rowcall.JobQueue;
import dev.rowcall.JobState;
import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.core.ParameterizedTypeReference;
import tools.jackson.databind.annotation.JsonDeserialize;

class TypedQueuesTest extends DatabaseTest {
    record Payment(long order) {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
    sealed interface Shape {}

    record Circle(int radius) implements Shape {}

    record Envelope<T>(T body) {}

    static class Animal {
        public String name = "Rex";
    }

    static class Dog extends Animal {
        public int tricks;
    }

    record Kennel(Animal resident) {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
    @JsonSubTypes(@JsonSubTypes.Type(Cat.class))
    static class Pet {}

    @JsonTypeName("cat")
    static class Cat extends Pet {
        public int lives = 9;
    }

    static class Kitten extends Cat {
        public int weeks = 3;
    }

    @JsonDeserialize(builder = Parcel.Builder.class)
    static class Parcel {
        public int weight;

        static class Builder {
            public int weight;

            public Parcel build() {
                return fill(new Parcel());
            }

            <T extends Parcel> T fill(T parcel) {
                parcel.weight = weight;
                return parcel;
            }
        }
    }

    @JsonDeserialize(builder = Tracked.Builder.class)
    static class Tracked extends Parcel {
        public String number = "";

        static class Builder extends Parcel.Builder {
            public String number;

            @Override
            public Tracked build() {
                Tracked parcel = fill(new Tracked());
                parcel.number = number;
                return parcel;
            }
        }
    }

    @Test
    void aSubclassThatABuilderMakesArrivesWithItsFields() {
        Jobs jobs = app().testKit().start().jobs();
        JobQueue<Parcel> parcels = JobQueue.of("parcels", Parcel.class);
        Tracked tracked = new Tracked();
        tracked.number = "T1";

        jobs.enqueue(parcels, tracked);

        assertThat(((Tracked) app.tester().enqueued(parcels).get(0)).number).isEqualTo("T1");
    }

    @Test
    void aSubclassWhoseFieldsWouldBeLostIsRefusedWhereverItIs() {
        Jobs jobs = app().start().jobs();
        Dog dog = new Dog();
        Map<String, NewJob> byLostField = Map.of(
                "$.resident.tricks", NewJob.of(JobQueue.of("q", Kennel.class), new Kennel(dog)),
                "$[*].tricks",
                        NewJob.of(
                                JobQueue.of("q", new ParameterizedTypeReference<List<Animal>>() {}),
                                List.of(new Animal(), dog)),
                "$.a.tricks",
                        NewJob.of(
                                JobQueue.of("q", new ParameterizedTypeReference<Map<String, Animal>>() {}),
                                Map.of("a", dog)),
                "$.tricks",
                        NewJob.of(
                                JobQueue.of("q", new ParameterizedTypeReference<Optional<Animal>>() {}),
                                Optional.of(dog)),
                "$.body.tricks",
                        NewJob.of(
                                JobQueue.of("q", new ParameterizedTypeReference<Envelope<Animal>>() {}),
                                new Envelope<>(dog)),
                "$.weeks", NewJob.of(JobQueue.of("q", Pet.class), new Kitten()));

        byLostField.forEach((path, job) -> assertThatIllegalArgumentException()
                .as(path)
                .isThrownBy(() -> jobs.enqueue(job))
                .withMessageContaining("'" + path + "'"));
        jobs.enqueue(JobQueue.of("q", new ParameterizedTypeReference<List<Pet>>() {}), List.of(new Cat()));
        jobs.enqueue(JobQueue.of("q", new ParameterizedTypeReference<List<Dog>>() {}), List.of(dog));

        assertThat(db.jobs("true")).isEqualTo(2);
    }

    @Test
    void aPayloadOfAnotherClassDoesNotCompile(@TempDir Path folder) throws IOException {
        assertThat(compiles(folder, "1")).isTrue();
        assertThat(compiles(folder, "\"one\"")).isFalse();
    }

    @Test
    void aGenericPayloadIsWrittenByItsDeclaredType() {
        JobQueue<List<Shape>> shapes = JobQueue.of("shapes", new ParameterizedTypeReference<>() {});
        JobQueue<Envelope<Shape>> envelopes = JobQueue.of("envelopes", new ParameterizedTypeReference<>() {});
        JobQueue<Map<String, Long>> counts = JobQueue.of("counts", new ParameterizedTypeReference<>() {});
        Jobs jobs = app().testKit().start().jobs();

        jobs.enqueue(shapes, List.of(new Circle(1)));
        jobs.enqueue(NewJob.of(envelopes, new Envelope<>(new Circle(2))).priority(9));
        jobs.enqueue(counts, Map.of("a", 1L));
        jobs.enqueue(JobQueue.of("anything", Object.class), new Payment(7));
        jobs.enqueue(JobQueue.of("numbers", long.class), 7L);

        assertThat(app.tester().enqueued(shapes)).containsExactly(List.of(new Circle(1)));
        assertThat(app.tester().enqueued(envelopes)).containsExactly(new Envelope<>(new Circle(2)));
        assertThat(app.tester().enqueued(counts)).containsExactly(Map.of("a", 1L));
        assertThat(app.tester().enqueued("anything", Payment.class)).containsExactly(new Payment(7));
        assertThat(db.jobs("headers = '{}'")).isEqualTo(5);
    }

    @Test
    void aSubclassArrivesWithItsFields() {
        app().handler("animals", Animal.class, job -> job.result(((Dog) job.payload()).tricks))
                .start();
        Dog dog = new Dog();
        dog.tricks = 3;

        long id = app.jobs().enqueue(JobQueue.of("animals", Animal.class), dog).id();

        assertThat(app.awaitState(id, JobState.SUCCEEDED).result(Integer.class)).isEqualTo(3);
        assertThat(app.job(id).payload(Animal.class)).isInstanceOf(Dog.class);
    }

    @Test
    @SuppressWarnings({"unchecked", "rawtypes"})
    void aPayloadThatNoHandlerCouldReadIsRefused() {
        Jobs jobs = app().start().jobs();
        JobQueue raw = JobQueue.of("payments", Payment.class);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> jobs.enqueue(raw, "text"))
                .withMessageContainingAll("java.lang.String", "'payments' takes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> jobs.enqueue(JobQueue.of("animals", Animal.class), new Animal() {}))
                .withMessageContaining("TypedQueuesTest$");
        assertThat(db.jobs("true")).isZero();
    }

    private static boolean compiles(Path folder, String payload) throws IOException {
        Path file = Files.writeString(folder.resolve("Producer.java"), """
                import dev.rowcall.*;
                class Producer { void run(Jobs jobs) { jobs.enqueue(JobQueue.of("q", Integer.class), %s); } }
                """.formatted(payload));
        String classPath = System.getProperty("java.class.path");
        return ToolProvider.getSystemJavaCompiler()
                        .run(
                                null,
                                null,
                                OutputStream.nullOutputStream(),
                                "-proc:none",
                                "-cp",
                                classPath,
                                file.toString())
                == 0;
    }
}

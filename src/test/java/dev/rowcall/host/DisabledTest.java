package dev.rowcall.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.rowcall.ApplicationEventHandler;
import dev.rowcall.Job;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.TestDatabase;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.springframework.boot.health.contributor.Status;

class DisabledTest {
    private static AppBuilder disabled(String... settings) {
        return new AppBuilder(started -> {}).with("rowcall.enabled=off").with(settings);
    }

    @Test
    void theApplicationStartsWithNoDatabaseAndEachCallSaysWhyItFails() {
        try (App app = disabled("management.endpoint.health.group.ready.include=rowcallLiveness,rowcallReadiness")
                .transactional("q", Integer.class, job -> {})
                .beans(Listener.class)
                .start()) {
            List<ThrowingCallable> calls = List.of(
                    () -> app.enqueue("q", 1),
                    () -> app.queues().stats(),
                    () -> app.schedules().find("s"),
                    () -> app.context().publishEvent(new Placed(1)));

            assertThat(calls)
                    .allSatisfy(call -> assertThatIllegalStateException()
                            .isThrownBy(call)
                            .withMessageContaining("rowcall.enabled is false"));
            assertThat(app.health("rowcallReadiness").getStatus()).isEqualTo(Status.UP);
        }
    }

    @Test
    void aConfiguredDatabaseIsLeftToTheApplicationAndNotTouched() {
        try (TestDatabase db = new TestDatabase();
                App app =
                        disabled().with(db.properties()).with(Api.ENABLED).web().start()) {
            assertThat(app.jdbc().queryForObject("SELECT to_regnamespace('rowcall') IS NULL", Boolean.class))
                    .isTrue();
            new Api(app).get("/queues").is(404);
        }
    }

    @Test
    void theTestKitSaysThatItNeedsTheDatabase() {
        assertThat(disabled().testKit().refusal()).contains("rowcall.enabled is false");
    }

    record Placed(long order) {}

    static class Listener implements ApplicationEventHandler<Placed> {
        @Override
        public String queue() {
            return "placed";
        }

        @Override
        public void handle(Job<Placed> job) {}
    }
}

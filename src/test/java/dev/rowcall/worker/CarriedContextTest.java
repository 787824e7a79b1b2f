package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.DatabaseTest;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;
import org.springframework.context.i18n.LocaleContextHolder;

class CarriedContextTest extends DatabaseTest {
    private static final String[] CARRY = {"rowcall.context.mdc=requestId, user", "rowcall.context.locale=true"};

    private final List<String> seen = new CopyOnWriteArrayList<>();

    @AfterEach
    void leaveNoContext() {
        MDC.clear();
        LocaleContextHolder.resetLocaleContext();
    }

    private void see() {
        seen.add("%s %s %s %s"
                .formatted(
                        MDC.get("requestId"),
                        MDC.get("user"),
                        MDC.get("other"),
                        LocaleContextHolder.getLocaleContext() == null ? null : LocaleContextHolder.getLocale()));
    }

    private void enqueueAs(String requestId, Locale locale) {
        MDC.setContextMap(Map.of("requestId", requestId, "user", "ada", "other", "not chosen"));
        LocaleContextHolder.setLocale(locale);
        app.enqueue("q", 1);
        leaveNoContext();
    }

    @Test
    void theChosenKeysAndTheLocaleReachTheHandlerAndItsHook() {
        app(CARRY)
                .with(NO_WORKER_LOG)
                .hooked(
                        "q",
                        Integer.class,
                        job -> {
                            see();
                            throw new PermanentFailure("no");
                        },
                        failed -> see())
                .start();

        enqueueAs("r\0", Locale.CANADA_FRENCH);

        eventually(() -> assertThat(seen).containsExactly("r\uFFFD ada null fr_CA", "r\uFFFD ada null fr_CA"));
    }

    @Test
    void nothingIsCarriedUnlessItIsAskedForAndSet() {
        app().start();
        enqueueAs("r1", Locale.FRENCH);
        app(CARRY).start().enqueue("q", 1);

        assertThat(db.jobs("headers = '{}'")).isEqualTo(2);
    }

    @Test
    void aBatchHasOneLocaleAndOnlyTheValuesThatItsJobsShare() {
        app(CARRY).testKit().batch("q", Integer.class, jobs -> see()).start();
        enqueueAs("r1", Locale.FRENCH);
        enqueueAs("r2", Locale.GERMAN);
        enqueueAs("r3", Locale.FRENCH);

        app.tester().drain();
        see();

        assertThat(seen).containsExactly("null ada null fr", "r2 ada null de", "null null null null");
    }

    @Test
    void aKeyThatLooksLikeACredentialStopsTheStart() {
        assertThat(app("rowcall.context.mdc=access_token,Authorization,*,jobId").refusal())
                .contains("'access_token', which looks like a credential", "'Authorization'", "'*'", "'jobId'");
    }
}

package dev.rowcall.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.ConsoleUser;
import dev.rowcall.fixture.DatabaseTest;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ConsoleWorkflowsTest extends DatabaseTest {

    private static final String FREES = "Or cancel it, and this job no longer waits for it.";
    private static final String CANCELS = "Cancelling it would cancel this job too.";

    private Api api;
    private ConsoleUser user;

    @BeforeEach
    void signIn() {
        api = api("rowcall.queues.capped.global-concurrency=1");
        user = app.console();
    }

    private long enqueue(UnaryOperator<NewJob> options) {
        return app.jobs().enqueue(options.apply(NewJob.of("q", 0))).id();
    }

    private String waits(long id) {
        return user.open("/jobs/" + id).text("#waits");
    }

    private void failFirstJob() {
        api.show(api.claim("q", "{'max': 1, 'wait': 30}").get(0), "fail", "'permanent': true");
    }

    @Test
    void cancellingIsOfferedAsARemedyOnlyIfItFreesTheJob() {
        long head = enqueue(job -> job.group("g"));
        long behind = enqueue(job -> job.group("g"));
        long afterBehind = enqueue(job -> job.after(behind));
        long behindAndAfter = enqueue(job -> job.group("g").after(head));
        long afterItsEnd = enqueue(job -> job.afterFinished(behindAndAfter));
        assertThat(waits(behind)).contains("cancel that one");
        assertThat(waits(behindAndAfter)).contains("It waits behind job #1").doesNotContain("cancel that one");

        failFirstJob();

        assertThat(Stream.of(behind, afterBehind, afterItsEnd).map(this::waits))
                .allSatisfy(text -> assertThat(text).contains(FREES));
        assertThat(waits(behindAndAfter)).contains(CANCELS);
    }

    @Test
    void aLimitThatHoldsAParentIsNamedOnItsChildsPage() {
        List<Long> capped = app.enqueueNumbers("capped", 2);
        api.claim("capped", "");

        assertThat(waits(enqueue(job -> job.after(capped.get(1)))))
                .contains("The queue capped is at its limit, 1 running at once");
    }

    @Test
    void aFailedJobFarUpAChainIsDrawnInLineWithAGap() {
        enqueue(job -> job);
        LongStream.range(1, 15).forEach(parent -> enqueue(job -> job.after(parent)));
        failFirstJob();

        assertThat(waits(14)).contains("At the root, job #1 on q has failed", CANCELS);
        assertThat(user.texts(".workflow .status"))
                .containsExactlyInAnyOrder(
                        "#1 failed", "#11 blocked", "#12 blocked", "#13 blocked", "#14 blocked", "#15 blocked");
        assertThat(user.page().select(".workflow rect").eachAttr("x"))
                .doesNotHaveDuplicates()
                .startsWith("4");
        assertThat(user.page().select(".gap-link")).hasSize(1);
    }
}

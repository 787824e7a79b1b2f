package dev.rowcall.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.host.HostTest.Purchase;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.hibernate.proxy.HibernateProxy;
import org.junit.jupiter.api.Test;
import org.springframework.orm.jpa.SharedEntityManagerCreator;

class PayloadsTest extends DatabaseTest {

    private static final String ONE_ATTEMPT = "rowcall.defaults.max-attempts=1";

    record Invoice(String number, long cents) {}

    record Refund(String order, Long amount) {}

    @Test
    void aPayloadOfAnotherClassFailsItsJobAndReachesNoHandler() {
        List<Refund> handled = new CopyOnWriteArrayList<>();
        app(ONE_ATTEMPT)
                .handler("refunds", Refund.class, job -> handled.add(job.payload()))
                .start();

        JobInfo job = app.awaitState(app.enqueue("refunds", new Invoice("7", 100)), JobState.FAILED);

        assertThat(job.errors().get(0).type()).isEqualTo("payload mismatch");
        assertThat(job.errors().get(0).message()).contains("Refund has none of the object's fields: 'number', 'cents'");
        assertThat(handled).isEmpty();
    }

    @Test
    void aResultOrCheckpointOfAnotherClassIsNotReadAsNulls() {
        app(ONE_ATTEMPT)
                .handler("q", Integer.class, job -> {
                    job.checkpoint(new Invoice("7", 100));
                    assertThatThrownBy(() -> job.lastCheckpoint(Refund.class)).hasMessageContaining("does not fit");
                    job.result(new Invoice("7", 100));
                })
                .start();

        JobInfo job = app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);

        assertThatThrownBy(() -> job.result(Refund.class)).hasMessageContaining("does not fit");
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
    sealed interface Step {}

    record Remind(ZonedDateTime at) implements Step {}

    record Close() implements Step {}

    static class Relay implements JobHandler<List<Step>> {
        @Override
        public String queue() {
            return "steps";
        }

        @Override
        public void handle(Job<List<Step>> job) {
            job.checkpoint(job.payload());
            job.result(List.of(job.lastCheckpoint(Step[].class).orElseThrow()));
        }
    }

    @Test
    void zonesAndSubtypesSurvivePayloadCheckpointAndResult() {
        List<Step> steps =
                List.of(new Remind(ZonedDateTime.parse("2030-01-01T00:30+01:00[Europe/Berlin]")), new Close());
        app("spring.jackson.time-zone=America/New_York").beans(Relay.class).start();

        JobInfo job = app.awaitState(app.enqueue("steps", steps), JobState.SUCCEEDED);

        assertThat(job.result(Step[].class)).containsExactlyElementsOf(steps);
    }

    record Task(Runnable work) {}

    record Receipt(List<Purchase> purchases) {}

    @Test
    void aHandlerWhosePayloadCannotBeBuiltStopsTheStart() {
        assertThat(app().handler("tasks", Task.class, job -> {})
                        .handler("purchases", Purchase.class, job -> {})
                        .batch("receipts", Receipt.class, jobs -> {})
                        .refusal())
                .contains(
                        "Handler tasksHandler cannot read its payload at $.work: java.lang.Runnable is abstract",
                        "Handler purchasesHandler cannot read its payload: dev.rowcall.host.HostTest$Purchase is a JPA entity. Pass its id",
                        "Handler receiptsHandler cannot read its payload at $.purchases[*]");
    }

    private AppBuilder jpaHost() {
        return app("spring.flyway.enabled=true", "spring.flyway.locations=classpath:host-migrations", ONE_ATTEMPT)
                .jpa()
                .beans(HostTest.Entities.class);
    }

    @Test
    void anEntityIsRefusedAndTheTransactionStillCommits() {
        jpaHost().start();
        EntityManager entities =
                SharedEntityManagerCreator.createSharedEntityManager(app.bean(EntityManagerFactory.class));

        app.inTransaction(tx -> {
            Purchase purchase = Purchase.of(1);
            entities.persist(purchase);
            Purchase proxy = entities.getReference(Purchase.class, 2L);
            assertThat(proxy).isInstanceOf(HibernateProxy.class);
            for (Object payload : List.of(purchase, proxy, new Receipt(List.of(proxy)), Map.of(purchase, 1))) {
                assertThatThrownBy(() -> app.enqueue("q", payload))
                        .isInstanceOf(IllegalArgumentException.class)
                        .hasMessageContaining("HostTest$Purchase is a JPA entity. Pass its id");
            }
            app.enqueue("q", purchase.id);
        });

        assertThat(List.of(db.number("SELECT count(*) FROM purchase"), db.jobs("true")))
                .containsExactly(1L, 1L);
    }

    @Test
    void soIsAnEntityAsAResult() {
        app(ONE_ATTEMPT)
                .handler("q", Integer.class, job -> job.result(Purchase.of(1)))
                .start();
        assertThat(app.awaitState(app.enqueue("q", 1), JobState.FAILED)
                        .errors()
                        .get(0)
                        .message())
                .contains("result", "Pass its id");
    }
}

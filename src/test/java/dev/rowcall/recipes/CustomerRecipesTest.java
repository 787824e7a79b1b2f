package dev.rowcall.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.JobInfo;
import dev.rowcall.JobInterceptor;
import dev.rowcall.JobPage;
import dev.rowcall.JobQuery;
import dev.rowcall.JobQueue;
import dev.rowcall.JobState;
import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import dev.rowcall.ScheduleInfo;
import dev.rowcall.Schedules;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.stereotype.Component;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

class CustomerRecipesTest extends DatabaseTest {
    @Service
    static class ReportSchedules {
        static final JobQueue<Report> REPORTS = JobQueue.of("customer-reports", Report.class);

        record Report(long id) {}

        private final Schedules schedules;

        ReportSchedules(Schedules schedules) {
            this.schedules = schedules;
        }

        @Transactional // commits with your own row for the report
        public void save(String customer, long report, LocalTime at, ZoneId zone) {
            String daily = at.getMinute() + " " + at.getHour() + " * * *";
            schedules.put(
                    "report-" + report,
                    daily,
                    zone,
                    NewJob.of(REPORTS, new Report(report)).tenant(customer));
        }

        public boolean setPaused(long report, boolean paused) {
            return paused ? schedules.pause("report-" + report) : schedules.resume("report-" + report);
        }

        public Optional<Instant> nextRun(long report) {
            return schedules.find("report-" + report).flatMap(ScheduleInfo::nextTick);
        }

        public boolean delete(long report) {
            return schedules.delete("report-" + report);
        }
    }

    @Component
    static class SendMail implements JobHandler<SendMail.Mail> {
        static final JobQueue<Mail> MAILS = JobQueue.of("mails", Mail.class);

        @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
        sealed interface Mail {
            String to();

            String text();
        }

        @JsonTypeName("invitation") // the stored name outlives a renamed class
        record Invitation(String to, String team) implements Mail {
            public String text() {
                return "Join " + team;
            }
        }

        @JsonTypeName("sign-in-code")
        record SignInCode(String to, String code) implements Mail {
            public String text() {
                return "Your code is " + code;
            }
        }

        /** Your own mail client. */
        interface Mailer {
            void send(String to, String text) throws IOException;
        }

        private final Mailer mailer;

        SendMail(Mailer mailer) {
            this.mailer = mailer;
        }

        /** A code goes before other mail, and is worthless after ten minutes. */
        static NewJob urgently(SignInCode code) {
            return NewJob.of(MAILS, code).priority(9).expireAt(Instant.now().plus(Duration.ofMinutes(10)));
        }

        public String queue() {
            return MAILS.name();
        }

        public void handle(Job<Mail> job) throws IOException {
            mailer.send(job.payload().to(), job.payload().text());
        }
    }

    @Component
    static class CarryUserAndTenant implements JobInterceptor {
        /** Stands for wherever your application keeps the current tenant. */
        static final ThreadLocal<String> TENANT = new ThreadLocal<>();

        private final UserDetailsService users;

        CarryUserAndTenant(UserDetailsService users) {
            this.users = users;
        }

        public NewJob onEnqueue(NewJob given) {
            NewJob job = TENANT.get() == null || given.tenant().isPresent() ? given : given.tenant(TENANT.get());
            Authentication user = SecurityContextHolder.getContext().getAuthentication();
            // Only the name is stored: never a password, a token or a list of rights.
            return new AuthenticationTrustResolverImpl().isAuthenticated(user)
                    ? job.header("user", user.getName())
                    : job;
        }

        public void around(Job<?> job, Chain chain) throws Exception {
            try {
                TENANT.set(job.tenant().orElse(null));
                String name = job.headers().get("user");
                if (name != null) {
                    UserDetails user = users.loadUserByUsername(name); // with the rights that the user has now
                    SecurityContextHolder.setContext(new SecurityContextImpl(
                            UsernamePasswordAuthenticationToken.authenticated(user, null, user.getAuthorities())));
                }
                chain.proceed();
            } finally {
                SecurityContextHolder.clearContext();
                TENANT.remove();
            }
        }
    }

    @RestController
    static class CustomerJobs {
        record Row(long id, String queue, JobState state, Instant createdAt) {}

        record Page(List<Row> rows, Optional<String> next) {}

        private final Jobs jobs;

        CustomerJobs(Jobs jobs) {
            this.jobs = jobs;
        }

        @GetMapping("/admin/customers/{customer}/jobs")
        Page list(@PathVariable String customer, @RequestParam(required = false) String cursor) {
            JobPage page = jobs.list(JobQuery.all().tenant(customer).limit(50).cursor(cursor));
            List<Row> rows = page.jobs().stream()
                    .map(job -> new Row(job.id(), job.queue(), job.state(), job.createdAt()))
                    .toList();
            return new Page(rows, page.next());
        }

        @DeleteMapping("/admin/customers/{customer}/jobs")
        long cancel(@PathVariable String customer) {
            return jobs.cancelAll(JobQuery.all().tenant(customer));
        }
    }

    @Test
    void customersSchedules() {
        ReportSchedules reports =
                app().testKit().beans(ReportSchedules.class).start().bean(ReportSchedules.class);
        ZoneId tokyo = ZoneId.of("Asia/Tokyo");

        reports.save("acme", 7, LocalTime.of(9, 30), tokyo);
        assertThat(reports.nextRun(7).orElseThrow().atZone(tokyo).toLocalTime()).isEqualTo("09:30");
        app.tester().advance(Duration.ofDays(2));
        reports.setPaused(7, true);
        app.tester().advance(Duration.ofDays(2));

        assertThat(app.tester().jobs(ReportSchedules.REPORTS))
                .extracting(job -> job.tenant().orElseThrow())
                .containsExactly("acme", "acme");
        assertThat(reports.delete(7)).isTrue();
    }

    @Test
    void severalKindsOfMailOnOneQueue() {
        List<String> sent = new ArrayList<>();
        app().testKit()
                .beans(SendMail.class)
                .bean(SendMail.Mailer.class, (to, text) -> sent.add(text))
                .start();

        app.jobs().enqueue(SendMail.MAILS, new SendMail.Invitation("ada@example.com", "Billing"));
        app.jobs().enqueue(SendMail.urgently(new SendMail.SignInCode("ada@example.com", "123")));
        app.tester().drainOrThrow();

        assertThat(sent).containsExactly("Your code is 123", "Join Billing");
        assertThat(db.texts("SELECT payload ->> 'kind' FROM rowcall.jobs ORDER BY id"))
                .containsExactly("invitation", "sign-in-code");
    }

    @Test
    void theCurrentUserAndTenant() {
        app().beans(CarryUserAndTenant.class)
                .bean(
                        UserDetailsService.class,
                        name -> User.withUsername(name)
                                .password("secret")
                                .roles("CLERK")
                                .build())
                .handler("q", Integer.class, job -> {
                    Authentication user = SecurityContextHolder.getContext().getAuthentication();
                    job.result(CarryUserAndTenant.TENANT.get() + ' ' + user.getName() + ' ' + user.getAuthorities());
                })
                .start();
        closing(SecurityContextHolder::clearContext);
        closing(CarryUserAndTenant.TENANT::remove);
        CarryUserAndTenant.TENANT.set("acme");
        SecurityContextHolder.getContext()
                .setAuthentication(UsernamePasswordAuthenticationToken.authenticated("ada", "secret", List.of()));

        JobInfo job = app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);

        assertThat(job.result(String.class)).isEqualTo("acme ada [ROLE_CLERK]");
        assertThat(job.headers()).isEqualTo(Map.of("user", "ada"));
    }

    @Test
    void aCustomersJobsOnAnAdminPage() {
        app().web().beans(CustomerJobs.class).start();
        IntStream.range(0, 120)
                .forEach(n -> app.jobs().enqueue(NewJob.of("q", n).tenant(n % 2 == 0 ? "acme" : "other")));
        String url = app.url("/admin/customers/acme/jobs");

        JsonNode first = Http.get(url).is(200).json();

        assertThat(first.get("rows")).hasSize(50);
        assertThat(Http.get(url + "?cursor=" + first.get("next").asString())
                        .json()
                        .get("rows"))
                .hasSize(10);
        assertThat(Http.call("DELETE", url, "").join().body()).isEqualTo("60");
    }
}

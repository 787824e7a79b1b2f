package dev.rowcall.internal.console;

import dev.rowcall.internal.consumer.ByteBudget;
import dev.rowcall.internal.http.Authenticator;
import dev.rowcall.internal.http.PrivateServlet;
import dev.rowcall.internal.job.DefaultJobs;
import dev.rowcall.internal.monitoring.JobSearch;
import dev.rowcall.internal.monitoring.QueueDepths;
import dev.rowcall.internal.monitoring.SnapshotAge;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.DefaultQueues;
import dev.rowcall.internal.runtime.ConsoleSessions;
import jakarta.servlet.http.HttpServlet;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.http.converter.ByteArrayHttpMessageConverter;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.servlet.support.RequestDataValueProcessor;

/** Builds the console's servlet. */
public final class Console {
    private Console() {}

    /** {@code hostForms} gives what adds the host's CSRF token to a form, if it has any. */
    public static ServletRegistrationBean<HttpServlet> servlet(
            Core core,
            DefaultJobs jobs,
            DefaultQueues queues,
            QueueDepths depths,
            SnapshotAge snapshotAge,
            ByteBudget budget,
            Supplier<@Nullable RequestDataValueProcessor> hostForms,
            String prefix) {
        Authenticator callers = new Authenticator(core.properties().http());
        SessionCookies passes = new SessionCookies(core.properties().http().keys(), new ConsoleSessions(core.pool()));
        ConsoleAuthInterceptor door =
                new ConsoleAuthInterceptor(callers, passes, () -> core.pool().slowly(core.pool()::now), hostForms);
        RequestMappingHandlerMapping routes = new RequestMappingHandlerMapping();
        routes.setInterceptors(door);

        SignInPages signIn = new SignInPages(callers, passes, core.properties().http());
        DashboardQueries survey = new DashboardQueries(core, depths, snapshotAge);
        QueuePages queuePages = new QueuePages(core, survey);
        JobPages jobPages = new JobPages(core, jobs, survey);
        List<Object> controllers = List.of(
                new Assets(),
                new ErrorPages(door, signIn, core.loops().failureLog()),
                signIn,
                queuePages,
                new QueueActions(core, queues, queuePages),
                jobPages,
                new JobActions(jobs, new JobSearch(core), jobPages),
                new FailurePages(core, survey),
                new FleetPages(core, survey));
        return PrivateServlet.of(
                        routes,
                        door,
                        new ByteArrayHttpMessageConverter(),
                        controllers,
                        budget,
                        "There is no such page.")
                .register("rowcallConsole", prefix + "/console/*");
    }
}

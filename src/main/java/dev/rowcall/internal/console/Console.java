package dev.rowcall.internal.console;

import dev.rowcall.internal.http.Authenticator;
import dev.rowcall.internal.http.PrivateServlet;
import dev.rowcall.internal.http.SchedulePayloads;
import dev.rowcall.internal.runtime.PrivateContext;
import dev.rowcall.internal.sqs.MessageIds;
import jakarta.servlet.http.HttpServlet;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Import;
import org.springframework.http.converter.ByteArrayHttpMessageConverter;

/** Builds the console's servlet. The imported classes are the beans of its private context. */
@Import({
    Authenticator.class,
    SchedulePayloads.class,
    SessionCookies.class,
    ConsoleAuthInterceptor.class,
    DashboardQueries.class,
    MessageIds.class,
    JobSelector.class,
    WaitDiagnoses.class,
    FormActions.class,
    ByteArrayHttpMessageConverter.class,
    Assets.class,
    ErrorPages.class,
    SignInPages.class,
    QueuePages.class,
    QueueForms.class,
    SettingsForm.class,
    SearchPages.class,
    JobPages.class,
    JobForms.class,
    FailurePages.class,
    FleetPages.class
})
public final class Console {
    private Console() {}

    public static ServletRegistrationBean<HttpServlet> servlet(PrivateContext engine, String prefix) {
        return new PrivateServlet(engine, Console.class, "There is no such page.")
                .register("rowcallConsole", prefix + "/console/*");
    }
}

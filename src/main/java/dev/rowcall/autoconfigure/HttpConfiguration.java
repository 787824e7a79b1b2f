package dev.rowcall.autoconfigure;

import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.PropertyReader;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.console.Console;
import dev.rowcall.internal.http.HttpApi;
import dev.rowcall.internal.http.Standalone;
import dev.rowcall.internal.runtime.PrivateContext;
import dev.rowcall.internal.sqs.SqsApi;
import jakarta.servlet.http.HttpServlet;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.web.servlet.ServletContextInitializer;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/** The HTTP API, the SQS endpoint and the console: at the root of the service, and under {@code /rowcall} in a host that asks for it. */
@Configuration(proxyBeanMethods = false)
@Conditional(HttpConfiguration.Enabled.class)
class HttpConfiguration {

    @Bean
    ServletContextInitializer rowcallServlet(PrivateContext engine, ObjectProvider<Standalone> standalone) {
        boolean isHost = standalone.getIfAvailable() == null;
        if (isHost && engine.get(RowcallProperties.class).http().admitsAnyone()) {
            throw new ConfigurationException(
                    "rowcall.http.enabled is true, and there is no key, so anyone could read and enqueue jobs."
                            + " Set rowcall.http.keys.<name>.secret and .scopes, or admit your own users with rowcall.http.roles.");
        }
        return HttpApi.servlet(engine, prefix(standalone));
    }

    @Bean
    ServletContextInitializer rowcallSqs(PrivateContext engine, ObjectProvider<Standalone> standalone) {
        ServletRegistrationBean<HttpServlet> servlet = SqsApi.servlet(engine, prefix(standalone));
        if (standalone.getIfAvailable() == null) {
            return servlet;
        }
        return context -> {
            servlet.onStartup(context);
            SqsApi.atRoot(servlet).onStartup(context);
        };
    }

    @Bean
    ServletContextInitializer rowcallFilter(ObjectProvider<Standalone> standalone) {
        return HttpApi.filter(prefix(standalone));
    }

    @Bean
    ServletContextInitializer rowcallConsole(PrivateContext engine, ObjectProvider<Standalone> standalone) {
        return Console.servlet(engine, prefix(standalone));
    }

    private static String prefix(ObjectProvider<Standalone> standalone) {
        return standalone.getIfAvailable() == null ? "/rowcall" : "";
    }

    /** Reads the switch as the rest is read, so that yes and on count, and refuses it where it could do nothing. */
    static final class Enabled implements Condition {

        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            if (!PropertyReader.read(context.getEnvironment()).http().enabled()) {
                return false;
            }
            boolean hasMvc =
                    ClassUtils.isPresent("org.springframework.web.servlet.DispatcherServlet", context.getClassLoader());
            if (!hasMvc) {
                throw new ConfigurationException(
                        "rowcall.http.enabled is true, but Spring MVC is missing. Add spring-boot-starter-webmvc.");
            }
            return true;
        }
    }
}

package dev.rowcall.service;

import dev.rowcall.internal.http.Standalone;
import java.io.IOException;
import java.net.URI;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;

/**
 * The main class of the service: Rowcall with its HTTP API on, and an embedded database unless another is configured.
 */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import({EmbeddedDatabaseConfiguration.class, ActuatorAccess.class, Demo.class, Welcome.class})
class RowcallService {

    public static void main(String[] arguments) throws IOException {
        SpringApplication application = new SpringApplication(RowcallService.class);
        // The file is not named application.properties, because every test of the library would then read it.
        application.setDefaultProperties(PropertiesLoaderUtils.loadProperties(
                new ClassPathResource("defaults.properties", RowcallService.class)));
        application.addInitializers(new LoopbackRule());
        application.run(arguments);
    }

    @Bean
    Standalone standalone() {
        return new Standalone();
    }

    @Bean
    RouterFunction<ServerResponse> redirectToConsole() {
        return RouterFunctions.route()
                .GET(
                        "/",
                        request ->
                                ServerResponse.seeOther(URI.create("console")).build())
                .build();
    }
}

package dev.rowcall.service;

import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.PropertyReader;
import dev.rowcall.internal.config.RowcallProperties;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * Restricts a service that has no API key to this machine. The service then listens on loopback only, and refuses
 * requests from other sites' pages.
 */
final class LoopbackRule implements ApplicationContextInitializer<GenericApplicationContext> {

    @Override
    public void initialize(GenericApplicationContext context) {
        ConfigurableEnvironment environment = context.getEnvironment();
        RowcallProperties.Http http = PropertyReader.read(environment).http();
        if (!http.roles().byScope().isEmpty()) {
            throw new ConfigurationException(
                    "rowcall.http.roles is set, but the service signs in no users of its own. Use rowcall.http.keys.");
        }
        if (!http.keys().isEmpty()) {
            return;
        }
        String managementPort = environment.getProperty("management.server.port");
        boolean twoServers = managementPort != null
                && (managementPort.equals("0")
                        || !managementPort.equals(environment.getProperty("server.port", "8080")));
        Map<String, Object> addresses = new HashMap<>();
        List<String> problems = new ArrayList<>();
        for (String property :
                twoServers ? List.of("server.address", "management.server.address") : List.of("server.address")) {
            String address = environment.getProperty(property, "");
            if (address.isBlank()) {
                addresses.put(property, "127.0.0.1");
            } else if (!SameMachineFilter.isLoopback(address)) {
                problems.add(("%s is '%s', and there is no key, so anyone could read and enqueue jobs."
                                + " Set rowcall.http.keys.<name>.secret and .scopes, or listen on 127.0.0.1.")
                        .formatted(property, address));
            }
        }
        ConfigurationException.ifAny(problems);
        environment.getPropertySources().addFirst(new MapPropertySource("loopback", addresses));
        context.registerBean(SameMachineFilter.class, SameMachineFilter::new);
    }
}

package dev.rowcall.autoconfigure;

import dev.rowcall.internal.config.ConfigurationException;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;

/** Names the cause under an older Spring Boot, before a missing class hides it. It uses only what Spring Boot 3 has too. */
final class BootVersionCheck implements ApplicationContextInitializer<ConfigurableApplicationContext> {
    @Override
    public void initialize(ConfigurableApplicationContext context) {
        String version = String.valueOf(SpringBootVersion.getVersion());
        if (version.matches("[1-3]\\..*")) {
            throw new ConfigurationException(
                    ("The application runs on Spring Boot %s, and Rowcall needs Spring Boot 4. Upgrade the application. Until"
                                    + " then, remove the dependency, and use Rowcall's service over HTTP or with an SQS client.")
                            .formatted(version));
        }
    }
}

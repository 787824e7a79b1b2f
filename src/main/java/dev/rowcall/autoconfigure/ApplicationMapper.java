package dev.rowcall.autoconfigure;

import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.payload.PayloadMapper;
import java.util.Arrays;
import java.util.List;
import java.util.stream.StreamSupport;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import tools.jackson.databind.json.JsonMapper;

/** Chooses the mapper that writes and reads payloads. If the choice is ambiguous, the start is refused. */
final class ApplicationMapper {

    private static final ConfigurationPropertyName JACKSON = ConfigurationPropertyName.of("spring.jackson");

    private ApplicationMapper() {}

    static JsonMapper choose(ObjectProvider<JsonMapper> mappers, ListableBeanFactory beans, Environment environment) {
        JsonMapper mapper = mappers.getIfUnique();
        if (mapper != null) {
            return environment.containsProperty("spring.jackson.locale")
                    ? PayloadMapper.withChosenLocale(mapper)
                    : mapper;
        }
        if (mappers.stream().findAny().isPresent()) {
            throw new ConfigurationException(
                    "Any of the JsonMappers %s could be the one for payloads. Mark exactly one with @Primary."
                            .formatted(Arrays.toString(
                                    BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, JsonMapper.class))));
        }
        List<String> ignored = jacksonProperties(environment);
        if (!ignored.isEmpty()) {
            throw new ConfigurationException(
                    ("The settings %s would not apply to payloads, because the application has no JsonMapper bean."
                                    + " Add org.springframework.boot:spring-boot-starter-jackson to your dependencies, or remove the settings.")
                            .formatted(ignored));
        }
        // Modules are discovered as Spring Boot's mapper does it, so Kotlin's module needs only to be on the class
        // path.
        return JsonMapper.builder()
                .findAndAddModules(ApplicationMapper.class.getClassLoader())
                .build();
    }

    private static List<String> jacksonProperties(Environment environment) {
        return StreamSupport.stream(
                        ConfigurationPropertySources.get(environment).spliterator(), false)
                .filter(IterableConfigurationPropertySource.class::isInstance)
                .flatMap(source -> ((IterableConfigurationPropertySource) source).stream())
                .filter(JACKSON::isAncestorOf)
                .map(ConfigurationPropertyName::toString)
                .distinct()
                .sorted()
                .toList();
    }
}

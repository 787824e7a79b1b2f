package dev.rowcall.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.http.codec.json.GsonEncoder;
import tools.jackson.databind.json.JsonMapper;

/** What the fixture's applications cannot be given: a reactive stack, and environment variables. */
class JsonWiringTest {

    private final ServerCodecConfigurer codecs = ServerCodecConfigurer.create();

    private final ReactiveWebApplicationContextRunner onGson = new ReactiveWebApplicationContextRunner()
            .withClassLoader(
                    new FilteredClassLoader("org.springframework.boot.jackson", "com.fasterxml.jackson.databind"))
            .withBean(ServerCodecConfigurer.class, () -> codecs)
            .withUserConfiguration(ResponseJsonConfiguration.class);

    @Test
    void aReactiveApplicationWhoseResponsesWouldSwitchIsRefused() {
        onGson.run(context ->
                assertThat(context).getFailure().hasMessageContainingAll("from Gson to Jackson 3", "CodecCustomizer"));
    }

    @Test
    void itStartsOnceItHasChosenItsCodec() {
        codecs.defaultCodecs().jacksonJsonEncoder(new GsonEncoder());
        onGson.run(context -> assertThat(context).hasNotFailed());
    }

    private static JsonMapper mapperUnder(String variable) {
        StandardEnvironment environment = new StandardEnvironment();
        environment
                .getPropertySources()
                .addFirst(
                        new SystemEnvironmentPropertySource("test-systemEnvironment", Map.of(variable, "SNAKE_CASE")));
        ConfigurationPropertySources.attach(environment);
        DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
        return ApplicationMapper.choose(beans.getBeanProvider(JsonMapper.class), beans, environment);
    }

    @Test
    void aJacksonSettingInAVariableIsRefusedToo() {
        assertThatThrownBy(() -> mapperUnder("SPRING_JACKSON_PROPERTY_NAMING_STRATEGY"))
                .hasMessageContaining("spring-boot-starter-jackson");
        assertThat(mapperUnder("SPRING_JACKSON2_PROPERTY_NAMING_STRATEGY")).isNotNull();
    }
}

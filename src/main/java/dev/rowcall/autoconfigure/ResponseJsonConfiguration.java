package dev.rowcall.autoconfigure;

import dev.rowcall.internal.config.ConfigurationException;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.ResolvableType;
import org.springframework.http.MediaType;
import org.springframework.http.codec.EncoderHttpMessageWriter;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.http.codec.json.JacksonJsonEncoder;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import org.springframework.util.ClassUtils;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import tools.jackson.databind.json.JsonMapper;

/**
 * Refuses to start a web application whose own responses would switch to Jackson 3 because of Rowcall. Rowcall depends
 * on Jackson 3, and Spring prefers it to any other JSON library on the class path. The check inspects the converter
 * that Spring has actually selected, so it respects every way of choosing a converter.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnMissingClass("org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration")
class ResponseJsonConfiguration {

    /** Every general JSON converter can write this class. Converters for text, bytes or annotated classes cannot. */
    private static final Class<?> ANY_VALUE = Integer.class;

    private static final Library JACKSON_2 = new Library("Jackson 2", "com.fasterxml.jackson.databind.ObjectMapper");
    private static final Library GSON = new Library("Gson", "com.google.gson.Gson");
    private static final Library JSON_B = new Library("JSON-B", "jakarta.json.bind.Jsonb");
    private static final Library KOTLINX = new Library("kotlinx.serialization", "kotlinx.serialization.json.Json");

    /**
     * The remedies are in Spring's order of preference, so the first library found is the application's previous one.
     */
    private static void refuseIfSwitched(ApplicationContext context, String preference, List<Remedy> remedies) {
        boolean choseJackson3 = context.getBeanNamesForType(JsonMapper.class).length > 0
                || "jackson".equalsIgnoreCase(context.getEnvironment().getProperty(preference));
        Optional<Remedy> previous = remedies.stream()
                .filter(remedy -> ClassUtils.isPresent(remedy.library().className(), context.getClassLoader()))
                .findFirst();
        if (!choseJackson3 && previous.isPresent()) {
            String library = previous.get().library().name();
            throw new ConfigurationException(
                    ("This application's own requests and responses would switch from %s to Jackson 3, because"
                                    + " Rowcall brings Jackson 3 and Spring prefers it. To keep %s, %s. To switch, add"
                                    + " org.springframework.boot:spring-boot-starter-jackson to your dependencies.")
                            .formatted(library, library, previous.get().howToKeep()));
        }
    }

    private record Library(String name, String className) {}

    private record Remedy(Library library, String howToKeep) {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(RequestMappingHandlerAdapter.class)
    static class Servlet {

        private static final List<Remedy> REMEDIES = List.of(
                new Remedy(JACKSON_2, "declare a MappingJackson2HttpMessageConverter bean"),
                new Remedy(GSON, "declare a GsonHttpMessageConverter bean"),
                new Remedy(JSON_B, "declare a JsonbHttpMessageConverter bean"),
                new Remedy(KOTLINX, "declare the bean KotlinSerializationJsonHttpMessageConverter(json) { true }"));

        @Bean
        SmartInitializingSingleton rowcallConverterCheck(ApplicationContext context) {
            return () -> {
                boolean isSpringsDefault = context.getBeanProvider(RequestMappingHandlerAdapter.class).stream()
                        .flatMap(adapter -> adapter.getMessageConverters().stream()
                                .filter(converter -> converter.canWrite(ANY_VALUE, MediaType.APPLICATION_JSON))
                                .limit(1))
                        .anyMatch(converter -> converter.getClass() == JacksonJsonHttpMessageConverter.class);
                if (isSpringsDefault
                        && context.getBeanNamesForType(JacksonJsonHttpMessageConverter.class).length == 0) {
                    refuseIfSwitched(context, "spring.http.converters.preferred-json-mapper", REMEDIES);
                }
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class Reactive {

        private static final String CUSTOMIZER = "declare a CodecCustomizer bean that calls defaultCodecs()"
                + ".jacksonJsonEncoder and jacksonJsonDecoder with ";

        /** WebFlux has no codec for JSON-B. */
        private static final List<Remedy> REMEDIES = List.of(
                new Remedy(
                        JACKSON_2,
                        "add org.springframework.boot:spring-boot-jackson2 and set spring.http.codecs.preferred-json-mapper=jackson2"),
                new Remedy(GSON, CUSTOMIZER + "a GsonEncoder and a GsonDecoder"),
                new Remedy(
                        KOTLINX,
                        CUSTOMIZER
                                + "KotlinSerializationJsonEncoder(json) { true } and KotlinSerializationJsonDecoder(json) { true }"));

        @Bean
        SmartInitializingSingleton rowcallCodecCheck(ApplicationContext context) {
            return () -> {
                boolean isSpringsDefault = context.getBeanProvider(ServerCodecConfigurer.class).stream()
                        .flatMap(codecs -> codecs.getWriters().stream()
                                .filter(writer ->
                                        writer.canWrite(ResolvableType.forClass(ANY_VALUE), MediaType.APPLICATION_JSON))
                                .limit(1))
                        .anyMatch(writer -> writer instanceof EncoderHttpMessageWriter<?> encoding
                                && encoding.getEncoder().getClass() == JacksonJsonEncoder.class);
                if (isSpringsDefault) {
                    refuseIfSwitched(context, "spring.http.codecs.preferred-json-mapper", REMEDIES);
                }
            };
        }
    }
}

package dev.rowcall.internal.payload;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Locale;
import tools.jackson.databind.AnnotationIntrospector;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.cfg.ContextAttributes;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.ValueSerializerModifier;

/** Copies the application's mapper, and configures the copy so that a value is read back exactly as it was written. */
public final class PayloadMapper {

    private static final String LOCALE_IS_CHOSEN = "rowcall.locale-is-chosen";

    private PayloadMapper() {}

    /** Marks the mapper's locale as chosen by the application. A chosen locale may equal the JVM's default. */
    public static JsonMapper withChosenLocale(JsonMapper application) {
        ContextAttributes attributes = application.serializationConfig().getAttributes();
        return application
                .rebuild()
                .defaultAttributes(attributes.withSharedAttribute(LOCALE_IS_CHOSEN, true))
                .build();
    }

    /** Returns the application's chosen locale, or else English, so that all replicas agree on the names of months. */
    public static Locale locale(JsonMapper application) {
        SerializationConfig config = application.serializationConfig();
        boolean isChosen = config.getAttributes().getAttribute(LOCALE_IS_CHOSEN) != null
                || !config.getLocale()
                        .equals(JsonMapper.shared().serializationConfig().getLocale());
        return isChosen ? config.getLocale() : Locale.ENGLISH;
    }

    public static JsonMapper copyOf(JsonMapper application, Locale locale) {
        JsonMapper.Builder copy = application
                .rebuild()
                .deactivateDefaultTyping()
                .defaultLocale(locale)
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES, DeserializationFeature.UNWRAP_ROOT_VALUE)
                .disable(SerializationFeature.INDENT_OUTPUT, SerializationFeature.WRAP_ROOT_VALUE)
                // Otherwise an object whose fields Jackson cannot see would be stored as {}.
                .enable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
                // Otherwise a payload that is read as a Map or a tree would lose digits.
                .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
                // Otherwise a time would be read in the mapper's zone, and lose its own.
                .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
                // Otherwise a final field would be written, but read back with its initial value.
                .enable(MapperFeature.ALLOW_FINAL_FIELDS_AS_MUTATORS)
                // Otherwise an empty list would be read back as null, and a null as the field's initial value.
                .changeDefaultPropertyInclusion(inclusion ->
                        JsonInclude.Value.construct(JsonInclude.Include.ALWAYS, JsonInclude.Include.ALWAYS))
                .enable(SerializationFeature.WRITE_EMPTY_JSON_ARRAYS)
                // Otherwise a list of one element would be written in a form that is not read as a list.
                .disable(SerializationFeature.WRITE_SINGLE_ELEM_ARRAYS_UNWRAPPED);
        if (copy.isEnabled(DateTimeFeature.WRITE_DATES_AS_TIMESTAMPS)
                && !copy.isEnabled(DateTimeFeature.WRITE_DATE_TIMESTAMPS_AS_NANOSECONDS)) {
            // Otherwise the milliseconds that are written would be read as seconds.
            copy.disable(DateTimeFeature.READ_DATE_TIMESTAMPS_AS_NANOSECONDS);
        }
        if (copy.isEnabled(EnumFeature.WRITE_ENUMS_USING_TO_STRING)) {
            copy.annotationIntrospector(AnnotationIntrospector.pair(copy.annotationIntrospector(), new EnumNames()));
        }
        // Jackson applies the last module first. The application's modules are added last, so that they see Jackson's
        // own serializers and not Rowcall's wrappers.
        return copy.removeAllModules()
                .addModules(
                        module(new TypeIds()),
                        module(new HiddenFields()),
                        module(new JpaEntities()),
                        module(new MapKeys(application)),
                        module(new EnumNames.Keys()),
                        module(new ZonedTimes()),
                        module(new ZonedTimes.Reading()),
                        module(new LegacyDates.Writing()),
                        module(new LegacyDates.Reading()),
                        module(new KnownFields()),
                        module(new BackingFields()),
                        module(new ExactNumbers()),
                        ExactNumbers.optionals())
                .addModules(application.registeredModules())
                .build();
    }

    private static JacksonModule module(ValueSerializerModifier modifier) {
        return new SimpleModule(modifier.getClass().getName()).setSerializerModifier(modifier);
    }

    private static JacksonModule module(ValueDeserializerModifier modifier) {
        return new SimpleModule(modifier.getClass().getName()).setDeserializerModifier(modifier);
    }

    /** Returns whether a serializer or deserializer is Jackson's own. The application's custom ones are not wrapped. */
    static boolean isBuiltIn(Object handler) {
        return handler.getClass().getName().startsWith("tools.jackson.");
    }
}

package dev.rowcall.internal.payload;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DatabindException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.ser.jdk.JDKKeySerializers;
import tools.jackson.databind.util.ClassUtil;

/**
 * Refuses to write a map key that could not be read back. Jackson writes a key of an unknown class with
 * {@code toString()}, and would read {@code Sku[code=7]} as a {@code Sku} with that whole text as its code.
 */
final class MapKeys extends ValueSerializerModifier {

    private final JsonMapper application;

    MapKeys(JsonMapper application) {
        this.application = application;
    }

    static String problemWith(Class<?> key) {
        return JpaEntities.problemWith(key)
                .orElse(key.getName()
                        + " cannot be read back as a map key. Give it a @JsonValue method that returns a String and a"
                        + " constructor that takes it, or use a list of entries.");
    }

    @Override
    public ValueSerializer<?> modifyKeySerializer(
            SerializationConfig config,
            JavaType type,
            BeanDescription.Supplier description,
            ValueSerializer<?> serializer) {
        boolean isJdkScalar =
                ClassUtil.isJDKClass(type.getRawClass()) && !type.isContainerType() && !type.isReferenceType();
        return serializer instanceof JDKKeySerializers.Default
                        && !isJdkScalar
                        && !type.hasRawClass(byte[].class)
                        && !type.isTypeOrSubTypeOf(java.util.Date.class)
                ? new CheckingSerializer(serializer, type, application)
                : serializer;
    }

    /** Returns whether the field has its own key deserializer, which may read keys that Jackson alone cannot. */
    private static boolean hasOwnKeyReader(MapperConfig<?> config, @Nullable BeanProperty field) {
        return field != null
                && field.getMember() != null
                && config.getAnnotationIntrospector().findKeyDeserializer(config, field.getMember()) != null;
    }

    /** Writes a key with {@code toString()}, after checking that the text reads back as the same key. */
    static final class CheckingSerializer extends WrappingSerializer {

        private final JavaType type;
        private final JsonMapper application;
        private final ObjectReader mapReader;

        private CheckingSerializer(ValueSerializer<?> original, JavaType type, JsonMapper application) {
            super(original);
            this.type = type;
            this.application = application;
            this.mapReader = application
                    .readerFor(application
                            .getTypeFactory()
                            .constructMapType(HashMap.class, type, application.constructType(Integer.class)))
                    .withoutRootName();
        }

        @Override
        ValueSerializer<Object> wrap(ValueSerializer<?> original) {
            return new CheckingSerializer(original, type, application);
        }

        @Override
        public ValueSerializer<?> createContextual(SerializationContext context, @Nullable BeanProperty field) {
            return hasOwnKeyReader(context.getConfig(), field) ? wrapped : this;
        }

        @Override
        public void serialize(Object key, JsonGenerator out, SerializationContext context) {
            if (!survivesRoundTrip(key)) {
                throw DatabindException.from(out, problemWith(type.getRawClass()));
            }
            wrapped.serialize(key, out, context);
        }

        /** Tests a key made from a sample text. Returns false if the key's class does not accept that text. */
        boolean corruptsSampleKey() {
            return read("1").filter(key -> !survivesRoundTrip(key)).isPresent();
        }

        private boolean survivesRoundTrip(Object key) {
            String text = key.toString();
            return read(text)
                    .filter(readBack ->
                            readBack.equals(key) || readBack.toString().equals(text))
                    .isPresent();
        }

        private Optional<Object> read(String text) {
            try {
                Map<Object, Integer> map =
                        mapReader.readValue(application.createObjectNode().put(text, 0));
                return map.keySet().stream().filter(Objects::nonNull).findAny();
            } catch (JacksonException e) {
                return Optional.empty();
            }
        }
    }
}

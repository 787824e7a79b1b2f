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
import tools.jackson.databind.ser.std.DelegatingSerializer;
import tools.jackson.databind.util.ClassUtil;

/**
 * Refuses to write a map key that would not be read back. Jackson writes a key that it does not know with
 * {@code toString()}, and would read {@code Sku[code=7]} as a {@code Sku} with that whole text for its code.
 */
final class MapKeys extends ValueSerializerModifier {

    private static final long serialVersionUID = 1L;

    private final JsonMapper application;

    MapKeys(JsonMapper application) {
        this.application = application;
    }

    static String fault(Class<?> key) {
        return JpaEntities.fault(key)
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
                ? new Checked(serializer, type, application)
                : serializer;
    }

    /** Whether the field names a reader for its keys, which then knows more than the key's class says. */
    static boolean hasOwnKeyReader(MapperConfig<?> config, @Nullable BeanProperty field) {
        return field != null
                && field.getMember() != null
                && config.getAnnotationIntrospector().findKeyDeserializer(config, field.getMember()) != null;
    }

    /** Writes with {@code toString()}, after reading that text back. */
    static final class Checked extends DelegatingSerializer {

        private final JavaType type;
        private final JsonMapper application;
        private final ObjectReader maps;

        private Checked(ValueSerializer<?> jacksons, JavaType type, JsonMapper application) {
            super(jacksons);
            this.type = type;
            this.application = application;
            this.maps = application
                    .readerFor(application
                            .getTypeFactory()
                            .constructMapType(HashMap.class, type, application.constructType(Integer.class)))
                    .withoutRootName();
        }

        @Override
        protected ValueSerializer<Object> newDelegatingInstance(ValueSerializer<?> jacksons) {
            return new Checked(jacksons, type, application);
        }

        @Override
        public ValueSerializer<?> createContextual(SerializationContext context, @Nullable BeanProperty field) {
            return hasOwnKeyReader(context.getConfig(), field) ? _delegatee : this;
        }

        @Override
        public void serialize(Object key, JsonGenerator out, SerializationContext context) {
            if (!survives(key)) {
                throw DatabindException.from(out, fault(type.getRawClass()));
            }
            _delegatee.serialize(key, out, context);
        }

        /** Tries a key made from a sample text. Says nothing against a class that does not take that text. */
        boolean garblesASample() {
            return read("1").filter(key -> !survives(key)).isPresent();
        }

        private boolean survives(Object key) {
            String text = key.toString();
            return read(text)
                    .filter(back -> back.equals(key) || back.toString().equals(text))
                    .isPresent();
        }

        private Optional<Object> read(String text) {
            try {
                Map<Object, Integer> map =
                        maps.readValue(application.createObjectNode().put(text, 0));
                return map.keySet().stream().filter(Objects::nonNull).findAny();
            } catch (JacksonException e) {
                return Optional.empty();
            }
        }
    }
}

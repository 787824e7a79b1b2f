package dev.rowcall.internal.payload;

import java.util.HashSet;
import java.util.Set;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.introspect.NopAnnotationIntrospector;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.ser.jdk.JDKKeySerializers;

/**
 * Writes an enum constant by its {@code name()} if an earlier constant has the same {@code toString()}. Jackson 3
 * writes {@code toString()}, so if two currencies both print as {@code $}, the second would be read back as the first.
 */
final class EnumNames extends NopAnnotationIntrospector {

    @Override
    public String[] findEnumValues(MapperConfig<?> config, AnnotatedClass type, Enum<?>[] constants, String[] names) {
        Set<String> taken = new HashSet<>();
        for (int i = 0; i < constants.length; i++) {
            if (names[i] == null && !taken.add(constants[i].toString())) {
                names[i] = constants[i].name();
            }
        }
        return names;
    }

    /** Gives map keys the same names. Jackson 3.0 writes a key with {@code toString()}, whatever name it has been given. */
    static final class Keys extends ValueSerializerModifier {
        @Override
        public ValueSerializer<?> modifyKeySerializer(
                SerializationConfig config,
                JavaType type,
                BeanDescription.Supplier description,
                ValueSerializer<?> serializer) {
            if (!(serializer instanceof JDKKeySerializers.EnumKeySerializer original)
                    || config.isEnabled(EnumFeature.WRITE_ENUM_KEYS_USING_INDEX)
                    || !(type.getRawClass().getEnumConstants() instanceof Enum<?>[] constants)) {
                return serializer;
            }
            String[] names = config.getAnnotationIntrospector()
                    .findEnumValues(config, description.getClassInfo(), constants, new String[constants.length]);
            return new ValueSerializer<Enum<?>>() {
                @Override
                @SuppressWarnings("EnumOrdinal")
                public void serialize(Enum<?> key, JsonGenerator out, SerializationContext context) {
                    if (names[key.ordinal()] == null) {
                        original.serialize(key, out, context);
                    } else {
                        out.writeName(names[key.ordinal()]);
                    }
                }
            };
        }
    }
}

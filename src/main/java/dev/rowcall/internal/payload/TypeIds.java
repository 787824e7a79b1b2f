package dev.rowcall.internal.payload;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.util.NameTransformer;

/**
 * Writes the type id of a {@code @JsonTypeInfo} class wherever a value of that class occurs. Jackson goes by the
 * declared type, and after erasure that type is {@code Object} for the elements of a {@code List<Shape>} or the body of
 * an {@code Envelope<T>}.
 */
final class TypeIds extends ValueSerializerModifier {

    @Override
    public ValueSerializer<?> modifySerializer(
            SerializationConfig config, BeanDescription.Supplier description, ValueSerializer<?> serializer) {
        JsonTypeInfo.Value info =
                config.getAnnotationIntrospector().findPolymorphicTypeInfo(config, description.getClassInfo());
        return info != null && info.getIdType() != JsonTypeInfo.Id.NONE && canWriteAnId(serializer)
                ? new TypeIdSerializer(serializer, description.getType())
                : serializer;
    }

    /** A custom serializer without {@code serializeWithType} either writes the id itself or wants no id. */
    private static boolean canWriteAnId(ValueSerializer<?> serializer) {
        return Arrays.stream(serializer.getClass().getMethods())
                .anyMatch(method -> method.getName().equals("serializeWithType")
                        && method.getDeclaringClass() != ValueSerializer.class);
    }

    private static final class TypeIdSerializer extends WrappingSerializer {

        private final JavaType type;
        private volatile @Nullable TypeSerializer ids;

        TypeIdSerializer(ValueSerializer<?> serializer, JavaType type) {
            super(serializer);
            this.type = type;
        }

        @Override
        ValueSerializer<Object> wrap(ValueSerializer<?> serializer) {
            return new TypeIdSerializer(serializer, type);
        }

        /** A {@code @JsonTypeInfo} on a field overrides the class's annotation, and may turn the id off. */
        @Override
        public ValueSerializer<?> createContextual(SerializationContext context, @Nullable BeanProperty field) {
            return field != null && field.getAnnotation(JsonTypeInfo.class) != null
                    ? context.handleSecondaryContextualization(wrapped, field)
                    : super.createContextual(context, field);
        }

        @Override
        public ValueSerializer<Object> unwrappingSerializer(NameTransformer prefix) {
            return wrapped.unwrappingSerializer(prefix);
        }

        /** Jackson calls this method only where it expects no type id. Elsewhere it calls {@code serializeWithType}. */
        @Override
        public void serialize(Object value, JsonGenerator out, SerializationContext context) {
            TypeSerializer found = ids;
            if (found == null) {
                found = context.findTypeSerializer(type);
                ids = found;
            }
            wrapped.serializeWithType(value, out, context, found);
        }
    }
}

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
import tools.jackson.databind.ser.std.DelegatingSerializer;
import tools.jackson.databind.util.NameTransformer;

/**
 * Writes the type id of a {@code @JsonTypeInfo} class wherever its value stands. Jackson goes by the declared type, and
 * erasure leaves it only {@code Object} for the elements of a {@code List<Shape>} or the body of an {@code Envelope<T>}.
 */
final class TypeIds extends ValueSerializerModifier {

    private static final long serialVersionUID = 1L;

    @Override
    public ValueSerializer<?> modifySerializer(
            SerializationConfig config, BeanDescription.Supplier description, ValueSerializer<?> serializer) {
        JsonTypeInfo.Value info =
                config.getAnnotationIntrospector().findPolymorphicTypeInfo(config, description.getClassInfo());
        return info != null && info.getIdType() != JsonTypeInfo.Id.NONE && canWriteAnId(serializer)
                ? new WithId(serializer, description.getType())
                : serializer;
    }

    /** A serializer of the application's that lacks this method writes the id by itself, or not at all. */
    private static boolean canWriteAnId(ValueSerializer<?> serializer) {
        return Arrays.stream(serializer.getClass().getMethods())
                .anyMatch(method -> method.getName().equals("serializeWithType")
                        && method.getDeclaringClass() != ValueSerializer.class);
    }

    private static final class WithId extends DelegatingSerializer {

        private final JavaType type;
        private volatile @Nullable TypeSerializer ids;

        WithId(ValueSerializer<?> serializer, JavaType type) {
            super(serializer);
            this.type = type;
        }

        @Override
        protected ValueSerializer<Object> newDelegatingInstance(ValueSerializer<?> serializer) {
            return new WithId(serializer, type);
        }

        /** A field's own {@code @JsonTypeInfo} decides for that field, and may say that there is no id. */
        @Override
        public ValueSerializer<?> createContextual(SerializationContext context, @Nullable BeanProperty field) {
            return field != null && field.getAnnotation(JsonTypeInfo.class) != null
                    ? context.handleSecondaryContextualization(_delegatee, field)
                    : super.createContextual(context, field);
        }

        @Override
        public ValueSerializer<Object> unwrappingSerializer(NameTransformer prefix) {
            return _delegatee.unwrappingSerializer(prefix);
        }

        /** Jackson calls this only where it knows of no type id, and {@code serializeWithType} elsewhere. */
        @Override
        public void serialize(Object value, JsonGenerator out, SerializationContext context) {
            TypeSerializer found = ids;
            if (found == null) {
                found = context.findTypeSerializer(type);
                ids = found;
            }
            _delegatee.serializeWithType(value, out, context, found);
        }
    }
}

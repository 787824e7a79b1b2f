package dev.rowcall.internal.payload;

import com.fasterxml.jackson.annotation.JsonFormat;
import java.util.Iterator;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.ser.PropertyWriter;
import tools.jackson.databind.ser.std.StdSerializer;

/** A serializer that passes on whatever it does not override. Jackson has such a class only from 3.1, and Spring Boot 4.0 has 3.0. */
abstract class WrappingSerializer extends StdSerializer<Object> {
    final ValueSerializer<Object> wrapped;

    @SuppressWarnings("unchecked")
    WrappingSerializer(ValueSerializer<?> wrapped) {
        super(wrapped.handledType());
        this.wrapped = (ValueSerializer<Object>) wrapped;
    }

    /** A serializer like this one, around another. */
    abstract ValueSerializer<Object> wrap(ValueSerializer<?> other);

    @Override
    public void resolve(SerializationContext context) {
        wrapped.resolve(context);
    }

    @Override
    public ValueSerializer<?> createContextual(SerializationContext context, @Nullable BeanProperty field) {
        return wrap(context.handleSecondaryContextualization(wrapped, field));
    }

    @Override
    public ValueSerializer<?> withFilterId(Object id) {
        return wrap(wrapped.withFilterId(id));
    }

    @Override
    public @Nullable ValueSerializer<?> withIgnoredProperties(Set<String> names) {
        ValueSerializer<?> changed = wrapped.withIgnoredProperties(names);
        return changed == null ? null : wrap(changed);
    }

    @Override
    public @Nullable ValueSerializer<?> withFormatOverrides(SerializationConfig config, JsonFormat.Value format) {
        ValueSerializer<?> changed = wrapped.withFormatOverrides(config, format);
        return changed == null ? null : wrap(changed);
    }

    @Override
    public void serializeWithType(Object value, JsonGenerator out, SerializationContext context, TypeSerializer ids) {
        wrapped.serializeWithType(value, out, context, ids);
    }

    @Override
    public boolean isEmpty(SerializationContext context, Object value) {
        return wrapped.isEmpty(context, value);
    }

    @Override
    public boolean usesObjectId() {
        return wrapped.usesObjectId();
    }

    @Override
    public Iterator<PropertyWriter> properties() {
        return wrapped.properties();
    }

    @Override
    public ValueSerializer<?> getDelegatee() {
        return wrapped;
    }
}

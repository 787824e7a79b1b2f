package dev.rowcall.internal.payload;

import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.DatabindException;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.ser.std.StdSerializer;

/** Fails once a value is written. Jackson also makes serializers for types of which it never meets a value. */
final class RefusingSerializer extends StdSerializer<Object> {

    private final String fault;

    RefusingSerializer(String fault) {
        super(Object.class);
        this.fault = fault;
    }

    @Override
    public void serialize(Object value, JsonGenerator out, SerializationContext context) {
        throw DatabindException.from(out, fault);
    }

    @Override
    public void serializeWithType(Object value, JsonGenerator out, SerializationContext context, TypeSerializer ids) {
        serialize(value, out, context);
    }
}

package dev.rowcall.internal.payload;

import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.DatabindException;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.ser.std.StdSerializer;

/**
 * Throws when a value is written. Throwing when the serializer is created would be too early, because Jackson also
 * creates serializers for types of which it never sees a value.
 */
final class RefusingSerializer extends StdSerializer<Object> {

    private final String problem;

    RefusingSerializer(String problem) {
        super(Object.class);
        this.problem = problem;
    }

    @Override
    public void serialize(Object value, JsonGenerator out, SerializationContext context) {
        throw DatabindException.from(out, problem);
    }

    @Override
    public void serializeWithType(Object value, JsonGenerator out, SerializationContext context, TypeSerializer ids) {
        serialize(value, out, context);
    }
}

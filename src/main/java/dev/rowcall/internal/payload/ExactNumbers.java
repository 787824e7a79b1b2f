package dev.rowcall.internal.payload;

import java.math.BigInteger;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.util.JsonParserDelegate;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.ext.jdk8.OptionalIntDeserializer;
import tools.jackson.databind.ext.jdk8.OptionalLongDeserializer;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.type.ArrayType;
import tools.jackson.databind.util.ClassUtil;

/**
 * Refuses a fraction where a whole number is expected, because Jackson would truncate it. Also lets a primitive field
 * be absent from the JSON, as happens in a job that was enqueued before the field was added.
 */
final class ExactNumbers extends ValueDeserializerModifier {

    private static final Set<Class<?>> WHOLE_TYPES = Set.of(
            byte.class,
            short.class,
            int.class,
            long.class,
            Byte.class,
            Short.class,
            Integer.class,
            Long.class,
            BigInteger.class,
            AtomicInteger.class,
            AtomicLong.class,
            OptionalInt.class,
            OptionalLong.class);

    /** Jackson does not pass its deserializers for these two types to modifiers, so this module replaces them. */
    @SuppressWarnings("unchecked")
    static JacksonModule optionals() {
        ValueDeserializer<?> ints = new ExactDeserializer(new OptionalIntDeserializer(), OptionalInt.class);
        ValueDeserializer<?> longs = new ExactDeserializer(new OptionalLongDeserializer(), OptionalLong.class);
        return new SimpleModule("rowcall-optional-numbers")
                .addDeserializer(OptionalInt.class, (ValueDeserializer<OptionalInt>) ints)
                .addDeserializer(OptionalLong.class, (ValueDeserializer<OptionalLong>) longs);
    }

    @Override
    public ValueDeserializer<?> modifyDeserializer(
            DeserializationConfig config, BeanDescription.Supplier description, ValueDeserializer<?> deserializer) {
        Class<?> type = description.getBeanClass();
        boolean applies = WHOLE_TYPES.contains(type) || (type.isPrimitive() && type != void.class);
        return applies && PayloadMapper.isBuiltIn(deserializer)
                ? new ExactDeserializer(deserializer, type)
                : deserializer;
    }

    @Override
    public ValueDeserializer<?> modifyArrayDeserializer(
            DeserializationConfig config,
            ArrayType type,
            BeanDescription.Supplier description,
            ValueDeserializer<?> deserializer) {
        Class<?> element = type.getContentType().getRawClass();
        return element.isPrimitive() && WHOLE_TYPES.contains(element) && PayloadMapper.isBuiltIn(deserializer)
                ? new ExactDeserializer(deserializer, type.getRawClass())
                : deserializer;
    }

    private static final class ExactDeserializer extends DelegatingDeserializer {

        private final Class<?> type;

        ExactDeserializer(ValueDeserializer<?> original, Class<?> type) {
            super(original);
            this.type = type;
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> original) {
            return new ExactDeserializer(original, type);
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) {
            if (type.isArray()) {
                // Jackson reads the elements of an int[] straight from the parser, without their deserializer.
                return _delegatee.deserialize(new WholeNumberParser(parser, context, type.getComponentType()), context);
            }
            boolean mayBeFraction = parser.hasToken(JsonToken.VALUE_NUMBER_FLOAT) && WHOLE_TYPES.contains(type);
            return _delegatee.deserialize(
                    mayBeFraction ? new WholeNumberParser(parser, context, type) : parser, context);
        }

        /** An absent primitive gets its default. An explicit null is still refused, because null does not mean zero. */
        @Override
        public Object getAbsentValue(DeserializationContext context) {
            return type.isPrimitive() ? ClassUtil.defaultValue(type) : super.getAbsentValue(context);
        }
    }

    /** Refuses a fraction at the current token and at every later token. */
    private static final class WholeNumberParser extends JsonParserDelegate {

        private final DeserializationContext context;
        private final Class<?> type;

        WholeNumberParser(JsonParser parser, DeserializationContext context, Class<?> type) {
            super(parser);
            this.context = context;
            this.type = type;
            refuseFraction();
        }

        @Override
        public JsonToken nextToken() {
            JsonToken token = delegate.nextToken();
            refuseFraction();
            return token;
        }

        /** A parser of buffered JSON would convert a decimal through a double, and lose digits of a long. */
        @Override
        public long getValueAsLong() {
            try {
                return hasToken(JsonToken.VALUE_NUMBER_FLOAT)
                        ? getDecimalValue().longValueExact()
                        : delegate.getValueAsLong();
            } catch (ArithmeticException e) {
                return context.<Long>reportInputMismatch(type, "%s is out of range", getString());
            }
        }

        private void refuseFraction() {
            if (hasToken(JsonToken.VALUE_NUMBER_FLOAT)
                    && getDecimalValue().stripTrailingZeros().scale() > 0) {
                context.reportInputMismatch(type, "%s is not a whole number", getString());
            }
        }
    }
}

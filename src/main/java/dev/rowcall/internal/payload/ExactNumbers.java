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
 * Refuses a fraction where a whole number is expected, which Jackson would cut off. Also lets a primitive be absent, as
 * it is in a job that is older than the field.
 */
final class ExactNumbers extends ValueDeserializerModifier {

    private static final long serialVersionUID = 1L;

    private static final Set<Class<?>> WHOLE = Set.of(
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

    /** Jackson shows its deserializers for these two types to no modifier. */
    @SuppressWarnings("unchecked")
    static JacksonModule optionals() {
        ValueDeserializer<?> ints = new Scalar(new OptionalIntDeserializer(), OptionalInt.class);
        ValueDeserializer<?> longs = new Scalar(new OptionalLongDeserializer(), OptionalLong.class);
        return new SimpleModule("rowcall-optional-numbers")
                .addDeserializer(OptionalInt.class, (ValueDeserializer<OptionalInt>) ints)
                .addDeserializer(OptionalLong.class, (ValueDeserializer<OptionalLong>) longs);
    }

    @Override
    public ValueDeserializer<?> modifyDeserializer(
            DeserializationConfig config, BeanDescription.Supplier description, ValueDeserializer<?> deserializer) {
        Class<?> type = description.getBeanClass();
        boolean applies = WHOLE.contains(type) || (type.isPrimitive() && type != void.class);
        return applies && PayloadMapper.isJacksons(deserializer) ? new Scalar(deserializer, type) : deserializer;
    }

    @Override
    public ValueDeserializer<?> modifyArrayDeserializer(
            DeserializationConfig config,
            ArrayType type,
            BeanDescription.Supplier description,
            ValueDeserializer<?> deserializer) {
        Class<?> element = type.getContentType().getRawClass();
        return element.isPrimitive() && WHOLE.contains(element) && PayloadMapper.isJacksons(deserializer)
                ? new WholeArray(deserializer)
                : deserializer;
    }

    private static final class Scalar extends DelegatingDeserializer {

        private final Class<?> type;
        private final boolean isWhole;

        Scalar(ValueDeserializer<?> jacksons, Class<?> type) {
            super(jacksons);
            this.type = type;
            this.isWhole = WHOLE.contains(type);
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> jacksons) {
            return new Scalar(jacksons, type);
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) {
            boolean isSuspect = isWhole && parser.hasToken(JsonToken.VALUE_NUMBER_FLOAT);
            return _delegatee.deserialize(isSuspect ? new WholeNumbers(parser, context, type) : parser, context);
        }

        /** An explicit null is still refused: it says that the value is unknown, and not that it is zero. */
        @Override
        public Object getAbsentValue(DeserializationContext context) {
            return type.isPrimitive() ? ClassUtil.defaultValue(type) : super.getAbsentValue(context);
        }
    }

    /** Jackson reads the elements of an {@code int[]} straight from the parser. */
    private static final class WholeArray extends DelegatingDeserializer {

        WholeArray(ValueDeserializer<?> jacksons) {
            super(jacksons);
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> jacksons) {
            return new WholeArray(jacksons);
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) {
            return _delegatee.deserialize(
                    new WholeNumbers(parser, context, handledType().getComponentType()), context);
        }
    }

    /** Refuses a fraction at the current token, and at each that follows. */
    private static final class WholeNumbers extends JsonParserDelegate {

        private final DeserializationContext context;
        private final Class<?> type;

        WholeNumbers(JsonParser parser, DeserializationContext context, Class<?> type) {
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

        /** A parser of buffered JSON would go through a double, which has too few digits for a long. */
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

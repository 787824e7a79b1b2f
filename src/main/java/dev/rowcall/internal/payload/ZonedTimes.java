package dev.rowcall.internal.payload;

import com.fasterxml.jackson.annotation.JsonFormat;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.ext.javatime.deser.InstantDeserializer;
import tools.jackson.databind.ext.javatime.ser.OffsetDateTimeSerializer;
import tools.jackson.databind.ext.javatime.ser.ZonedDateTimeSerializer;
import tools.jackson.databind.ext.javatime.ser.key.ZonedDateTimeKeySerializer;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.ser.std.StdScalarSerializer;

/** Writes a time with its own offset and zone, whatever the application's mapper says of time zones and timestamps. */
final class ZonedTimes extends ValueSerializerModifier {

    private static final long serialVersionUID = 1L;

    @Override
    public ValueSerializer<?> modifySerializer(
            SerializationConfig config, BeanDescription.Supplier description, ValueSerializer<?> serializer) {
        if (serializer.equals(ZonedDateTimeSerializer.INSTANCE)) {
            return new AsItIs(serializer, DateTimeFormatter.ISO_ZONED_DATE_TIME);
        }
        if (serializer.equals(OffsetDateTimeSerializer.INSTANCE)) {
            return new AsItIs(serializer, DateTimeFormatter.ISO_OFFSET_DATE_TIME);
        }
        return serializer;
    }

    @Override
    public ValueSerializer<?> modifyKeySerializer(
            SerializationConfig config,
            JavaType type,
            BeanDescription.Supplier description,
            ValueSerializer<?> serializer) {
        return serializer instanceof ZonedDateTimeKeySerializer ? new ZonedKey() : serializer;
    }

    private static final class AsItIs extends StdScalarSerializer<TemporalAccessor> {

        private final ValueSerializer<?> jacksons;
        private final DateTimeFormatter formatter;

        AsItIs(ValueSerializer<?> jacksons, DateTimeFormatter formatter) {
            super(jacksons.handledType(), false);
            this.jacksons = jacksons;
            this.formatter = formatter;
        }

        /** A {@code @JsonFormat} that asks for a number or names a zone is obeyed, and so is its pattern. */
        @Override
        public ValueSerializer<?> createContextual(SerializationContext context, @Nullable BeanProperty field) {
            JsonFormat.Value format = findFormatOverrides(context, field, handledType());
            if (format.getShape().isNumeric()
                    || format.hasTimeZone()
                    || format.getFeature(JsonFormat.Feature.WRITE_DATES_WITH_ZONE_ID) != null) {
                return jacksons.createContextual(context, field);
            }
            Locale locale = format.hasLocale() ? format.getLocale() : context.getLocale();
            return format.hasPattern()
                    ? new AsItIs(jacksons, DateTimeFormatter.ofPattern(format.getPattern(), locale))
                    : this;
        }

        @Override
        public void serialize(TemporalAccessor time, JsonGenerator out, SerializationContext context) {
            out.writeString(formatter.format(time));
        }
    }

    private static final class ZonedKey extends ValueSerializer<ZonedDateTime> {

        @Override
        public void serialize(ZonedDateTime time, JsonGenerator out, SerializationContext context) {
            out.writeName(DateTimeFormatter.ISO_ZONED_DATE_TIME.format(time));
        }
    }

    /** Lets a handler take an {@code Instant} or {@code OffsetDateTime} where the producer had a zone as well. */
    static final class Reading extends ValueDeserializerModifier {

        private static final long serialVersionUID = 1L;

        @Override
        public ValueDeserializer<?> modifyDeserializer(
                DeserializationConfig config, BeanDescription.Supplier description, ValueDeserializer<?> deserializer) {
            boolean hasNoZone = deserializer.equals(InstantDeserializer.INSTANT)
                    || deserializer.equals(InstantDeserializer.OFFSET_DATE_TIME);
            return hasNoZone ? new WithoutZone(deserializer) : deserializer;
        }
    }

    private static final class WithoutZone extends DelegatingDeserializer {

        WithoutZone(ValueDeserializer<?> jacksons) {
            super(jacksons);
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> jacksons) {
            return new WithoutZone(jacksons);
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) {
            if (!parser.hasToken(JsonToken.VALUE_STRING) || !parser.getString().endsWith("]")) {
                return _delegatee.deserialize(parser, context);
            }
            try {
                ZonedDateTime time = ZonedDateTime.parse(parser.getString());
                return handledType() == Instant.class ? time.toInstant() : time.toOffsetDateTime();
            } catch (DateTimeException e) {
                // The field's own pattern may read it, and Jackson gives the error if not.
                return _delegatee.deserialize(parser, context);
            }
        }
    }
}

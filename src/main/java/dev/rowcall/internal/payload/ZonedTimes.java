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

/** Writes a time with its own offset and zone, regardless of the mapper's time zone and timestamp settings. */
final class ZonedTimes extends ValueSerializerModifier {

    @Override
    public ValueSerializer<?> modifySerializer(
            SerializationConfig config, BeanDescription.Supplier description, ValueSerializer<?> serializer) {
        if (serializer.equals(ZonedDateTimeSerializer.INSTANCE)) {
            return new OwnZoneSerializer(serializer, DateTimeFormatter.ISO_ZONED_DATE_TIME);
        }
        if (serializer.equals(OffsetDateTimeSerializer.INSTANCE)) {
            return new OwnZoneSerializer(serializer, DateTimeFormatter.ISO_OFFSET_DATE_TIME);
        }
        return serializer;
    }

    @Override
    public ValueSerializer<?> modifyKeySerializer(
            SerializationConfig config,
            JavaType type,
            BeanDescription.Supplier description,
            ValueSerializer<?> serializer) {
        return serializer instanceof ZonedDateTimeKeySerializer ? new ZonedKeySerializer() : serializer;
    }

    private static final class OwnZoneSerializer extends StdScalarSerializer<TemporalAccessor> {

        private final ValueSerializer<?> original;
        private final DateTimeFormatter formatter;

        OwnZoneSerializer(ValueSerializer<?> original, DateTimeFormatter formatter) {
            super(original.handledType(), false);
            this.original = original;
            this.formatter = formatter;
        }

        /** Obeys a {@code @JsonFormat} that asks for a number, names a zone or gives a pattern. */
        @Override
        public ValueSerializer<?> createContextual(SerializationContext context, @Nullable BeanProperty field) {
            JsonFormat.Value format = findFormatOverrides(context, field, handledType());
            if (format.getShape().isNumeric()
                    || format.hasTimeZone()
                    || format.getFeature(JsonFormat.Feature.WRITE_DATES_WITH_ZONE_ID) != null) {
                return original.createContextual(context, field);
            }
            Locale locale = format.hasLocale() ? format.getLocale() : context.getLocale();
            return format.hasPattern()
                    ? new OwnZoneSerializer(original, DateTimeFormatter.ofPattern(format.getPattern(), locale))
                    : this;
        }

        @Override
        public void serialize(TemporalAccessor time, JsonGenerator out, SerializationContext context) {
            out.writeString(formatter.format(time));
        }
    }

    private static final class ZonedKeySerializer extends ValueSerializer<ZonedDateTime> {

        @Override
        public void serialize(ZonedDateTime time, JsonGenerator out, SerializationContext context) {
            out.writeName(DateTimeFormatter.ISO_ZONED_DATE_TIME.format(time));
        }
    }

    /** Lets a handler read an {@code Instant} or {@code OffsetDateTime} where the producer wrote a zone as well. */
    static final class Reading extends ValueDeserializerModifier {

        @Override
        public ValueDeserializer<?> modifyDeserializer(
                DeserializationConfig config, BeanDescription.Supplier description, ValueDeserializer<?> deserializer) {
            boolean hasNoZone = deserializer.equals(InstantDeserializer.INSTANT)
                    || deserializer.equals(InstantDeserializer.OFFSET_DATE_TIME);
            return hasNoZone ? new ZoneDroppingDeserializer(deserializer) : deserializer;
        }
    }

    private static final class ZoneDroppingDeserializer extends DelegatingDeserializer {

        ZoneDroppingDeserializer(ValueDeserializer<?> original) {
            super(original);
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> original) {
            return new ZoneDroppingDeserializer(original);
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
                // The field's own pattern may still match the text. If not, Jackson reports the error.
                return _delegatee.deserialize(parser, context);
            }
        }
    }
}

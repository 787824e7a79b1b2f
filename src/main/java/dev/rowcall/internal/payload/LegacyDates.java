package dev.rowcall.internal.payload;

import com.fasterxml.jackson.annotation.JsonFormat;
import java.sql.Date;
import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.TimeZone;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DatabindContext;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.ser.jdk.JDKKeySerializers;

/**
 * Preserves what Jackson loses from the types that are older than {@code java.time}: the zone of a {@code Calendar},
 * the nanoseconds of a {@code Timestamp}, and the day of a {@code java.sql.Date}.
 *
 * <p>A {@code java.sql.Date} holds a day as midnight in the JVM's zone. In a JVM further west, that instant falls on
 * the day before. The day is therefore stored as its midnight in the mapper's zone, which all replicas share.
 */
final class LegacyDates {

    private static final int NANOS_PER_MILLI = 1_000_000;
    private static final Pattern WITH_ZONE = Pattern.compile(".*T.*(Z|]|[+-]\\d\\d:\\d\\d)");
    private static final Pattern FINER_THAN_MILLIS = Pattern.compile(".*\\.\\d{4,9}Z");

    private LegacyDates() {}

    private static boolean isLegacy(Class<?> type) {
        return type == Date.class || type == Timestamp.class || Calendar.class.isAssignableFrom(type);
    }

    private static ZoneId zone(JsonFormat.Value format, DatabindContext context) {
        return (format.hasTimeZone() ? format.getTimeZone() : context.getTimeZone()).toZoneId();
    }

    static final class Writing extends ValueSerializerModifier {

        @Override
        public ValueSerializer<?> modifySerializer(
                SerializationConfig config, BeanDescription.Supplier description, ValueSerializer<?> serializer) {
            return isLegacy(description.getBeanClass()) && PayloadMapper.isBuiltIn(serializer)
                    ? new Writer(serializer, JsonFormat.Value.empty())
                    : serializer;
        }

        @Override
        public ValueSerializer<?> modifyKeySerializer(
                SerializationConfig config,
                JavaType type,
                BeanDescription.Supplier description,
                ValueSerializer<?> serializer) {
            // Jackson reads a java.sql.Date key with Date.valueOf, which accepts only the format of toString().
            return type.hasRawClass(Date.class) && PayloadMapper.isBuiltIn(serializer)
                    ? JDKKeySerializers.getFallbackKeySerializer(config, Date.class, description.getClassInfo())
                    : serializer;
        }
    }

    static final class Reading extends ValueDeserializerModifier {

        @Override
        public ValueDeserializer<?> modifyDeserializer(
                DeserializationConfig config, BeanDescription.Supplier description, ValueDeserializer<?> deserializer) {
            return isLegacy(description.getBeanClass()) && PayloadMapper.isBuiltIn(deserializer)
                    ? new Reader(deserializer, JsonFormat.Value.empty())
                    : deserializer;
        }
    }

    private static final class Writer extends WrappingSerializer {

        private final JsonFormat.Value format;

        Writer(ValueSerializer<?> original, JsonFormat.Value format) {
            super(original);
            this.format = format;
        }

        @Override
        ValueSerializer<Object> wrap(ValueSerializer<?> original) {
            return new Writer(original, format);
        }

        @Override
        public ValueSerializer<?> createContextual(SerializationContext context, @Nullable BeanProperty field) {
            ValueSerializer<?> original = context.handleSecondaryContextualization(wrapped, field);
            return field != null && holdsUtilDates(field.getType())
                    ? original
                    : new Writer(original, findFormatOverrides(context, field, handledType()));
        }

        /** A {@code java.util.Date} field is read back as an instant, even if JDBC put a subclass into it. */
        private static boolean holdsUtilDates(JavaType type) {
            return type.getContentType() == null
                    ? type.hasRawClass(java.util.Date.class)
                    : holdsUtilDates(type.getContentType());
        }

        @Override
        @SuppressWarnings("JavaUtilDate")
        public void serialize(Object value, JsonGenerator out, SerializationContext context) {
            boolean hasOwnFormat = format.hasPattern()
                    || format.hasTimeZone()
                    || format.getShape().isNumeric();
            if (value instanceof Calendar calendar && !hasOwnFormat) {
                ZonedDateTime time =
                        calendar.toInstant().atZone(calendar.getTimeZone().toZoneId());
                out.writeString(DateTimeFormatter.ISO_ZONED_DATE_TIME.format(time));
            } else if (value instanceof Timestamp time && time.getNanos() % NANOS_PER_MILLI != 0 && !hasOwnFormat) {
                out.writeString(time.toInstant().toString());
            } else if (value instanceof Date day && isMidnight(day)) {
                Instant midnight =
                        day.toLocalDate().atStartOfDay(zone(format, context)).toInstant();
                wrapped.serialize(new Date(midnight.toEpochMilli()), out, context);
            } else {
                wrapped.serialize(value, out, context);
            }
        }

        @SuppressWarnings("JavaUtilDate")
        private static boolean isMidnight(Date day) {
            return Date.valueOf(day.toLocalDate()).getTime() == day.getTime();
        }
    }

    private static final class Reader extends DelegatingDeserializer {

        private final JsonFormat.Value format;

        Reader(ValueDeserializer<?> original, JsonFormat.Value format) {
            super(original);
            this.format = format;
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> original) {
            return new Reader(original, format);
        }

        @Override
        public ValueDeserializer<?> createContextual(DeserializationContext context, @Nullable BeanProperty field) {
            return new Reader(
                    _delegatee.createContextual(context, field), findFormatOverrides(context, field, handledType()));
        }

        @Override
        @SuppressWarnings("JavaUtilDate")
        public Object deserialize(JsonParser parser, DeserializationContext context) {
            String text = parser.hasToken(JsonToken.VALUE_STRING) && !format.hasPattern() ? parser.getString() : "";
            try {
                if (Calendar.class.isAssignableFrom(handledType())
                        && WITH_ZONE.matcher(text).matches()) {
                    ZonedDateTime time = ZonedDateTime.parse(text);
                    Calendar calendar = new GregorianCalendar(TimeZone.getTimeZone(time.getZone()));
                    calendar.setTimeInMillis(time.toInstant().toEpochMilli());
                    return calendar;
                }
                if (handledType() == Timestamp.class
                        && FINER_THAN_MILLIS.matcher(text).matches()) {
                    return Timestamp.from(Instant.parse(text));
                }
            } catch (DateTimeException | ArithmeticException e) {
                return context.handleWeirdStringValue(handledType(), text, "not an ISO 8601 time");
            }
            Object value = _delegatee.deserialize(parser, context);
            if (value instanceof Date day) {
                ZonedDateTime time = Instant.ofEpochMilli(day.getTime()).atZone(zone(format, context));
                return time.isEqual(time.toLocalDate().atStartOfDay(time.getZone()))
                        ? Date.valueOf(time.toLocalDate())
                        : day;
            }
            return value;
        }
    }
}

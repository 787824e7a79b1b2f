package dev.rowcall.internal.http;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.Nulls;
import dev.rowcall.internal.config.ValidationException;
import java.lang.reflect.RecordComponent;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.StringUtils;
import org.springframework.web.util.UriComponentsBuilder;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DatabindException;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.deser.BeanDeserializerBuilder;
import tools.jackson.databind.deser.SettableBeanProperty;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.ValueInstantiator;
import tools.jackson.databind.deser.bean.PropertyValueBuffer;
import tools.jackson.databind.deser.std.StdDeserializer;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.PropertyBindingException;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.util.RawValue;

/** Binds a request's body or query to a record. A component is required unless it is {@code @Nullable}. */
final class RequestRecords {
    private static final Map<Class<?>, Map<String, RecordComponent>> FIELDS = new ConcurrentHashMap<>();

    static final JsonMapper MAPPER = JsonMapper.builder()
            .addModule(deserializers().setDeserializerModifier(new StrictRecords()))
            .enable(
                    DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                    DeserializationFeature.FAIL_ON_IGNORED_PROPERTIES)
            .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS, DeserializationFeature.WRAP_EXCEPTIONS)
            .changeDefaultNullHandling(nulls -> nulls.withContentNulls(Nulls.FAIL))
            .build();

    private RequestRecords() {}

    /** Reads the body as it arrives, and turns Jackson's errors into messages that give the field and the remedy. */
    static Object fromBody(BodyParser parser, Class<?> type) {
        try (parser) {
            if (parser.start() != JsonToken.START_OBJECT) {
                throw wrongType(parser, type);
            }
            Object body = bind(parser, type);
            if (parser.nextToken() != null) {
                throw new ValidationException("body", "goes on after its JSON object. Send one object.");
            }
            return body;
        } catch (StreamConstraintsException e) {
            String limit = e.getOriginalMessage().replaceFirst(", from `.*`", "");
            throw new ValidationException(
                    limit.startsWith("Document") ? "body" : parser.field(),
                    "passes a limit: " + limit + ". Send less.",
                    true,
                    e);
        } catch (StreamReadException e) {
            TokenStreamLocation at = e.getLocation();
            String where = at == null ? "" : " at line %s, column %s".formatted(at.getLineNr(), at.getColumnNr());
            String cause = e.getOriginalMessage().replaceFirst(" \\(start marker.*", "");
            throw new ValidationException(
                    parser.field(),
                    "is not valid JSON in UTF-8%s: %s. Correct it and send it again.".formatted(where, cause),
                    false,
                    e);
        }
    }

    @SuppressWarnings("UnusedException") // Jackson's message names Java classes, and adds nothing for the caller.
    private static Object bind(BodyParser parser, Class<?> type) {
        try {
            return type == SettingsJson.Patch.class ? SettingsJson.readPatch(parser) : MAPPER.readValue(parser, type);
        } catch (PropertyBindingException e) {
            throw unknownField(parser.enclosingField(), e.getPropertyName(), e.getReferringClass());
        } catch (MismatchedInputException e) {
            throw wrongType(parser, e.getTargetType());
        } catch (DatabindException e) {
            // Jackson's reader of string lists wraps our exceptions even with WRAP_EXCEPTIONS disabled.
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /**
     * Reads a query string. A parameter with no value counts as left out. Spring's binder is not used because it ignores
     * unknown parameters, accepts repeated ones, and would split a header's value at its commas.
     */
    static Object fromQuery(@Nullable String query, Class<?> type) {
        Map<String, RecordComponent> fields = fields(type);
        Map<String, Object> values = new HashMap<>();
        UriComponentsBuilder.newInstance()
                .replaceQuery(query)
                .build()
                .getQueryParams()
                .forEach((name, texts) -> {
                    RecordComponent field = fields.get(name);
                    if (field == null) {
                        throw unknownField("query", name, type);
                    }
                    boolean isList = field.getType() == List.class;
                    Class<?> itemType = isList
                            ? ResolvableType.forType(field.getGenericType())
                                    .getGeneric()
                                    .toClass()
                            : field.getType();
                    List<?> items = texts.stream()
                            .filter(StringUtils::hasLength)
                            .map(text -> decode(name, text))
                            .flatMap(text -> itemType.isEnum() ? Arrays.stream(text.split(",", -1)) : Stream.of(text))
                            .map(text -> TextValues.value(name, text, itemType))
                            .toList();
                    if (items.size() > 1 && !isList) {
                        throw new ValidationException(name, "is given twice. Remove one.");
                    }
                    if (!items.isEmpty()) {
                        values.put(name, isList ? items : items.get(0));
                    }
                });
        return BeanUtils.instantiateClass(
                BeanUtils.getResolvableConstructor(type),
                fields.keySet().stream().map(values::get).toArray());
    }

    private static String decode(String name, String text) {
        try {
            return URLDecoder.decode(text, StandardCharsets.UTF_8);
        } catch (IllegalArgumentException e) {
            throw new ValidationException(name, "has a % that starts no escape. Write it as %25.", false, e);
        }
    }

    /** Returns a record's components in order, by their names in the API. */
    static Map<String, RecordComponent> fields(Class<?> type) {
        return FIELDS.computeIfAbsent(type, unused -> {
            Map<String, RecordComponent> fields = new LinkedHashMap<>();
            for (RecordComponent component : type.getRecordComponents()) {
                // Java allows no component named "wait", so that field is renamed.
                JsonProperty renamed = component.getAccessor().getAnnotation(JsonProperty.class);
                fields.put(renamed == null ? component.getName() : renamed.value(), component);
            }
            return fields;
        });
    }

    static ValidationException unknownField(String object, String name, Class<?> type) {
        return new ValidationException(
                object, "has the unknown field " + ValidationException.quote(name) + ". " + listFields(type));
    }

    private static ValidationException wrongType(BodyParser parser, Class<?> type) {
        if (type.isRecord()) {
            return parser.invalid("must be a JSON object. " + listFields(type));
        }
        TextValues.Format format = TextValues.FORMATS.get(type);
        return parser.mismatch(format == null ? "must be an array, in square brackets" : format.expected());
    }

    private static String listFields(Class<?> type) {
        Collection<String> names = type == SettingsJson.Patch.class
                ? SettingsJson.FIELDS
                : fields(type).keySet();
        return names.isEmpty() ? "It takes none here." : "The fields are " + names + '.';
    }

    private static SimpleModule deserializers() {
        SimpleModule module = new SimpleModule();
        TextValues.FORMATS.forEach((type, format) -> add(module, type, parser -> parser.readScalar(format)));
        add(module, Map.class, BodyParser::readHeaders);
        add(module, RawValue.class, BodyParser::readRaw);
        return module;
    }

    private static <T> void add(SimpleModule module, Class<T> type, Function<BodyParser, Object> read) {
        module.addDeserializer(type, new StdDeserializer<T>(type) {
            @Override
            public T deserialize(JsonParser parser, DeserializationContext context) {
                return type.cast(read.apply((BodyParser) parser));
            }

            /** JSON's null is a valid payload. For any other field, null means the same as leaving the field out. */
            @Override
            public @Nullable Object getNullValue(DeserializationContext context) {
                return type == RawValue.class ? new RawValue("null") : null;
            }

            @Override
            public @Nullable Object getAbsentValue(DeserializationContext context) {
                return null;
            }
        });
    }

    /** Makes Jackson refuse unknown and missing fields. Jackson calls it once for each type of record. */
    private static final class StrictRecords extends ValueDeserializerModifier {
        private static final long serialVersionUID = 1L;

        @Override
        public BeanDeserializerBuilder updateBuilder(
                DeserializationConfig config, BeanDescription.Supplier description, BeanDeserializerBuilder builder) {
            Class<?> type = description.getBeanClass();
            // Without this list, Jackson would buffer an unknown field's value, however large, before refusing it.
            fields(type).keySet().forEach(builder::addIncludable);
            List<String> required = fields(type).entrySet().stream()
                    .filter(field -> !field.getValue().getAnnotatedType().isAnnotationPresent(Nullable.class))
                    .map(Map.Entry::getKey)
                    .toList();
            builder.setValueInstantiator(new ValueInstantiator.Delegating(builder.getValueInstantiator()) {
                @Override
                public Object createFromObjectWith(
                        DeserializationContext context, SettableBeanProperty[] properties, PropertyValueBuffer buffer) {
                    Object[] values = buffer.getParameters(context, properties);
                    for (int i = 0; i < values.length; i++) {
                        String name = properties[i].getName();
                        if (values[i] == null && required.contains(name)) {
                            throw ((BodyParser) context.getParser()).missing(name, OpenApi.description(type, name));
                        }
                    }
                    return createFromObjectWith(context, values);
                }
            });
            return builder;
        }
    }
}

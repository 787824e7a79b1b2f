package dev.rowcall.internal.payload;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.bean.BeanDeserializerBase;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.util.ClassUtil;
import tools.jackson.databind.util.NameTransformer;
import tools.jackson.databind.util.TokenBuffer;

/**
 * Refuses a JSON object that has fields if the target class knows none of them. Unknown fields are otherwise ignored,
 * so an invoice would be read as a refund whose fields are all null.
 */
final class KnownFields extends ValueDeserializerModifier {

    private static final int MAX_NAMES_IN_ERROR = 10;

    @Override
    public ValueDeserializer<?> modifyDeserializer(
            DeserializationConfig config, BeanDescription.Supplier description, ValueDeserializer<?> deserializer) {
        if (!(deserializer instanceof BeanDeserializerBase bean) || !isBuiltFromNamedFields(bean)) {
            return deserializer;
        }
        Set<String> names = new HashSet<>(description.get().getIgnoredPropertyNames());
        bean.collectAllPropertyNamesTo(names);
        // A computed getter is written too, and its value may be the only field in this class's own JSON.
        description.get().findProperties().forEach(property -> names.add(property.getName()));
        JsonIgnoreProperties.Value ignored =
                config.getDefaultPropertyIgnorals(description.getBeanClass(), description.getClassInfo());
        if (ignored != null) {
            names.addAll(ignored.getIgnored());
        }
        return new CheckingDeserializer(bean, names);
    }

    private static boolean isBuiltFromNamedFields(BeanDeserializerBase bean) {
        Class<?> type = bean.handledType();
        return PayloadMapper.isBuiltIn(bean)
                && bean.getPropertyCount() > 0
                && !bean.hasAnySetter()
                && !bean.getValueInstantiator().canCreateUsingDelegate()
                // Jackson has special code for these classes, which runs only if their deserializer is not wrapped.
                && !ClassUtil.isNonStaticInnerClass(type)
                && !type.getName().startsWith("tools.jackson.");
    }

    /** Checks the first field's name, and buffers the object only if that name is unknown. */
    static final class CheckingDeserializer extends DelegatingDeserializer {

        private final Set<String> names;

        private CheckingDeserializer(ValueDeserializer<?> bean, Set<String> names) {
            super(bean);
            this.names = names;
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> bean) {
            return bean instanceof BeanDeserializerBase ? new CheckingDeserializer(bean, names) : bean;
        }

        /** A {@code @JsonUnwrapped} part needs no check, because its enclosing object has been checked. */
        @Override
        @SuppressWarnings("unchecked")
        public ValueDeserializer<Object> unwrappingDeserializer(
                DeserializationContext context, NameTransformer prefix) {
            ValueDeserializer<?> part = _delegatee.unwrappingDeserializer(context, prefix);
            return part.equals(_delegatee) ? this : (ValueDeserializer<Object>) part;
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) {
            JsonToken token = parser.isExpectedStartObjectToken() ? parser.nextToken() : parser.currentToken();
            if (token != JsonToken.PROPERTY_NAME || knows(parser.currentName())) {
                return _delegatee.deserialize(parser, context);
            }
            TokenBuffer object = context.bufferForInputBuffering(parser);
            List<String> found = new ArrayList<>();
            object.writeStartObject();
            for (; parser.hasToken(JsonToken.PROPERTY_NAME); parser.nextToken()) {
                found.add(parser.currentName());
                object.copyCurrentStructure(parser);
            }
            object.writeEndObject();
            if (found.stream().noneMatch(this::knows)) {
                return context.reportInputMismatch(
                        this,
                        "%s has none of the object's fields: %s. Was the job meant for another queue?",
                        handledType().getSimpleName(),
                        found.stream()
                                .limit(MAX_NAMES_IN_ERROR)
                                .map(name -> "'%.100s'".formatted(name))
                                .collect(Collectors.joining(", ")));
            }
            try (JsonParser buffered = object.asParserOnFirstToken(context, parser)) {
                return _delegatee.deserialize(buffered, context);
            }
        }

        private boolean knows(String name) {
            if (names.contains(name)) {
                return true;
            }
            BeanDeserializerBase bean = (BeanDeserializerBase) _delegatee;
            // The bean deserializer also knows the fields of the class's @JsonUnwrapped parts.
            return bean.hasProperty(name) || (bean.isCaseInsensitive() && hasNameInAnyCase(bean, name));
        }

        private boolean hasNameInAnyCase(BeanDeserializerBase bean, String name) {
            Set<String> all = new HashSet<>(names);
            bean.collectAllPropertyNamesTo(all);
            return all.stream().anyMatch(name::equalsIgnoreCase);
        }
    }
}

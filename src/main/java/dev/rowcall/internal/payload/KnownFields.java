package dev.rowcall.internal.payload;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.bean.BeanDeserializerBase;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.introspect.AnnotatedClass;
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
        if (!(deserializer instanceof BeanDeserializerBase bean)
                || !isBuiltFromNamedFields(bean)
                || takesAnyField(description.get())) {
            return deserializer;
        }
        Set<String> names = new HashSet<>(description.get().getIgnoredPropertyNames());
        List<UnwrappedPart> parts = new ArrayList<>();
        bean.properties().forEachRemaining(property -> {
            names.add(property.getName());
            property.findAliases(config).forEach(alias -> names.add(alias.getSimpleName()));
            Optional.ofNullable(property.getMember())
                    .map(member -> config.getAnnotationIntrospector().findUnwrappingNameTransformer(config, member))
                    .ifPresent(renaming -> parts.add(new UnwrappedPart(property.getType(), renaming)));
        });
        // A computed getter is written too, and its value may be the only field in this class's own JSON.
        description.get().findProperties().forEach(property -> names.add(property.getName()));
        JsonIgnoreProperties.Value ignored =
                config.getDefaultPropertyIgnorals(description.getBeanClass(), description.getClassInfo());
        if (ignored != null) {
            names.addAll(ignored.getIgnored());
        }
        return new CheckingDeserializer(bean, names, parts);
    }

    private static boolean takesAnyField(BeanDescription description) {
        AnnotatedClass type = description.getClassInfo();
        return description.findAnySetterAccessor() != null
                || Stream.concat(type.getConstructors().stream(), type.getFactoryMethods().stream())
                        .flatMap(creator ->
                                IntStream.range(0, creator.getParameterCount()).mapToObj(creator::getParameter))
                        .anyMatch(parameter -> parameter.hasAnnotation(JsonAnySetter.class));
    }

    private static boolean isBuiltFromNamedFields(BeanDeserializerBase bean) {
        Class<?> type = bean.handledType();
        return PayloadMapper.isBuiltIn(bean)
                && bean.getPropertyCount() > 0
                && !bean.getValueInstantiator().canCreateUsingDelegate()
                // Jackson has special code for these classes, which runs only if their deserializer is not wrapped.
                && !ClassUtil.isNonStaticInnerClass(type)
                && !type.getName().startsWith("tools.jackson.");
    }

    /** Checks the first field's name, and buffers the object only if that name is unknown. */
    static final class CheckingDeserializer extends DelegatingDeserializer {

        private final Set<String> names;
        private final List<UnwrappedPart> parts;

        private CheckingDeserializer(ValueDeserializer<?> bean, Set<String> names, List<UnwrappedPart> parts) {
            super(bean);
            this.names = names;
            this.parts = parts;
        }

        @Override
        protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> bean) {
            return bean instanceof BeanDeserializerBase ? new CheckingDeserializer(bean, names, parts) : bean;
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
            if (token != JsonToken.PROPERTY_NAME || knows(parser.currentName(), context)) {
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
            if (found.stream().noneMatch(name -> knows(name, context))) {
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

        private boolean knows(String name, DeserializationContext context) {
            return names.contains(name)
                    || (((BeanDeserializerBase) _delegatee).isCaseInsensitive()
                            && names.stream().anyMatch(name::equalsIgnoreCase))
                    || parts.stream().anyMatch(part -> part.knows(name, context));
        }
    }

    /** A {@code @JsonUnwrapped} field, whose own fields stand in the enclosing object. */
    private record UnwrappedPart(JavaType type, NameTransformer renaming) {
        boolean knows(String name, DeserializationContext context) {
            String own = renaming.reverse(name);
            return own != null
                    && (!(context.findNonContextualValueDeserializer(type) instanceof CheckingDeserializer part)
                            || part.knows(own, context));
        }
    }
}

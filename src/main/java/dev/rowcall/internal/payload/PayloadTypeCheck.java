package dev.rowcall.internal.payload;

import com.fasterxml.jackson.annotation.JsonCreator;
import java.io.Writer;
import java.lang.reflect.Executable;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.annotation.JsonSerialize;
import tools.jackson.databind.deser.AbstractDeserializer;
import tools.jackson.databind.deser.SettableBeanProperty;
import tools.jackson.databind.deser.ValueInstantiator;
import tools.jackson.databind.deser.bean.BeanDeserializerBase;
import tools.jackson.databind.deser.impl.InnerClassProperty;
import tools.jackson.databind.deser.impl.UnsupportedTypeDeserializer;
import tools.jackson.databind.deser.std.ContainerDeserializerBase;
import tools.jackson.databind.deser.std.ReferenceTypeDeserializer;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.TypeDeserializer;
import tools.jackson.databind.jsontype.TypeIdResolver;
import tools.jackson.databind.jsontype.impl.SimpleNameIdResolver;
import tools.jackson.databind.jsontype.impl.TypeNameIdResolver;
import tools.jackson.databind.ser.bean.BeanSerializerBase;
import tools.jackson.databind.ser.std.DelegatingSerializer;
import tools.jackson.databind.util.ClassUtil;

/**
 * Finds the parts of a type that Jackson cannot build. Jackson says so only when it meets their JSON, so this walks the
 * deserializers that it would use. It trusts any that the application wrote, and whatever lies below them.
 */
public final class PayloadTypeCheck {

    private final DeserializationContext reading;
    private final SerializationContext writing;
    private final Set<JavaType> seen = new HashSet<>();
    private final Set<String> faults = new LinkedHashSet<>();

    private PayloadTypeCheck(DeserializationContext reading, SerializationContext writing) {
        this.reading = reading;
        this.writing = writing;
    }

    public static List<String> faults(JsonMapper mapper, JavaType type) {
        try (JsonParser parser = mapper.createParser("");
                JsonGenerator generator = mapper.createGenerator(Writer.nullWriter())) {
            PayloadTypeCheck check =
                    new PayloadTypeCheck((DeserializationContext) parser.objectReadContext(), (SerializationContext)
                            generator.objectWriteContext());
            check.declared(new Place(type, "", null));
            return List.copyOf(check.faults);
        }
    }

    private void declared(Place place) {
        try {
            value(place, deserializerOf(place), typeIdsOf(place.type()));
        } catch (JacksonException e) {
            blame(place, e, new HashSet<>());
        }
    }

    private void value(Place place, ValueDeserializer<?> deserializer, @Nullable TypeDeserializer typeIds) {
        ValueDeserializer<?> actual =
                deserializer instanceof KnownFields.Checked ? deserializer.getDelegatee() : deserializer;
        if (!PayloadMapper.isJacksons(actual)) {
            return;
        }
        boolean isObject = actual instanceof BeanDeserializerBase || actual instanceof AbstractDeserializer;
        Optional<String> entity = JpaEntities.fault(place.type().getRawClass());
        if (isObject && entity.isPresent() && writesFields(place)) {
            report(place, entity.get());
        } else if (isObject && typeIds != null) {
            subtypes(place, typeIds);
        } else if (actual instanceof BeanDeserializerBase bean) {
            bean(place, bean);
        } else if (actual instanceof AbstractDeserializer && actual.getObjectIdReader(reading) == null) {
            reportUnbuildable(
                    place,
                    " is abstract, and its JSON does not say which subtype to build. Annotate it with"
                            + " @JsonTypeInfo(use = Id.NAME) and, unless it is sealed, @JsonSubTypes; or use a concrete class.");
        } else if (actual instanceof UnsupportedTypeDeserializer) {
            reportUnbuildable(place, " needs a Jackson module. Add the module for it to your dependencies.");
        } else if (actual instanceof ContainerDeserializerBase<?> container
                && place.type().isContainerType()) {
            keys(place);
            if (container.getContentDeserializer() != null) {
                Place content = place.content();
                value(content, container.getContentDeserializer(), typeIdsOf(content.type()));
            }
        } else if (actual instanceof ReferenceTypeDeserializer && place.type().isReferenceType()) {
            declared(place.content());
        }
    }

    private void bean(Place place, BeanDeserializerBase bean) {
        ValueInstantiator creators = bean.getValueInstantiator();
        if (!canBuild(place, creators)) {
            reportUnbuildable(
                    place,
                    " has no constructor that Jackson can use. "
                            + constructorRemedy(place.type().getRawClass()));
            return;
        }
        if (!seen.add(place.type()) || ClassUtil.isJDKClass(place.type().getRawClass())) {
            return;
        }
        if (creators.canCreateUsingDelegate()) {
            declared(place.as(creators.getDelegateType(reading.getConfig())));
            return;
        }
        if (creators.canCreateUsingArrayDelegate()) {
            declared(place.as(creators.getArrayDelegateType(reading.getConfig())));
        }
        if (creators.canCreateUsingDefault() || creators.canCreateFromObjectWith()) {
            bean.properties().forEachRemaining(field -> field(place, field));
            bean.creatorProperties().forEachRemaining(field -> field(place, field));
        }
    }

    private void field(Place owner, SettableBeanProperty field) {
        boolean isBuiltFromJson = field.hasValueDeserializer()
                && !field.isIgnorable()
                && field.getInjectableValueId() == null
                && !(field instanceof InnerClassProperty);
        if (isBuiltFromJson) {
            value(
                    owner.field(field.getName(), field.getType(), field),
                    field.getValueDeserializer(),
                    field.getValueTypeDeserializer());
        }
    }

    /** A constructor that takes one string or number is of no use to a class that is written as an object. */
    private boolean canBuild(Place place, ValueInstantiator creators) {
        if (creators.canCreateUsingDefault()
                || creators.canCreateFromObjectWith()
                || creators.canCreateUsingDelegate()
                || creators.canCreateUsingArrayDelegate()) {
            return true;
        }
        Class<?> type = place.type().getRawClass();
        boolean takesAScalar =
                creators.canInstantiate() || creators.canCreateFromBigDecimal() || creators.canCreateFromBigInteger();
        boolean hasChosenCreator = Stream.<Executable>concat(
                        Arrays.stream(type.getDeclaredConstructors()), Arrays.stream(type.getDeclaredMethods()))
                .anyMatch(creator -> creator.isAnnotationPresent(JsonCreator.class));
        return takesAScalar && (hasChosenCreator || !writesFields(place));
    }

    /** False if the class or the field has chosen another form, such as a string. */
    private boolean writesFields(Place place) {
        if (place.field() != null && place.field().getAnnotation(JsonSerialize.class) != null) {
            return false;
        }
        ValueSerializer<?> serializer = writing.findValueSerializer(place.type());
        while (serializer instanceof DelegatingSerializer) {
            serializer = serializer.getDelegatee();
        }
        return serializer instanceof BeanSerializerBase || serializer instanceof RefusingSerializer;
    }

    private static String constructorRemedy(Class<?> type) {
        if (KotlinDetector.isKotlinType(type)) {
            return "Add tools.jackson.module:jackson-module-kotlin to your dependencies.";
        }
        if (ClassUtil.isNonStaticInnerClass(type)) {
            return "Make it a static class or a record.";
        }
        return "Make it a record, add a constructor without parameters, or annotate one with @JsonCreator. For a"
                + " builder, use Jackson 3's @JsonDeserialize(builder = ...).";
    }

    private void subtypes(Place place, TypeDeserializer typeIds) {
        DeserializationConfig config = reading.getConfig();
        JavaType base = place.type();
        AnnotatedMember member = place.field() == null ? null : place.field().getMember();
        Set<Class<?>> classes = new LinkedHashSet<>();
        config.getSubtypeResolver()
                .collectAndResolveSubtypesByTypeId(config, member, base)
                .forEach(subtype -> classes.add(subtype.getType()));
        if (typeIds.getDefaultImpl() != null) {
            classes.add(typeIds.getDefaultImpl());
        }
        // A base class with subtypes need never be built itself.
        classes.removeIf(
                type -> base.hasRawClass(type) || !base.isTypeOrSuperTypeOf(type) || !ClassUtil.isConcrete(type));
        if (classes.isEmpty() && base.isConcrete()) {
            classes.add(base.getRawClass());
        }
        TypeIdResolver resolver = typeIds.getTypeIdResolver();
        boolean goesByName = resolver instanceof TypeNameIdResolver || resolver instanceof SimpleNameIdResolver;
        if (classes.isEmpty() && goesByName && !typeIds.hasDefaultImpl()) {
            reportUnbuildable(
                    place, " has no subtypes that Jackson knows of. List them in @JsonSubTypes, or make it sealed.");
        }
        for (Class<?> type : classes) {
            subtype(place, type);
        }
    }

    private void subtype(Place base, Class<?> type) {
        Place place;
        try {
            place = base.as(reading.constructSpecializedType(base.type(), type));
        } catch (IllegalArgumentException e) {
            // A Result<Void> is no subtype of a Result<String>, so no payload holds one.
            return;
        }
        try {
            value(place, reading.findContextualValueDeserializer(place.type(), null), null);
        } catch (JacksonException e) {
            blame(place, e, new HashSet<>());
        }
    }

    private void keys(Place map) {
        JavaType key = map.type().getKeyType();
        if (key != null
                && writing.findKeySerializer(key, map.field()) instanceof MapKeys.Checked written
                && !hasOwnKeyWriter(map.field())
                && written.garblesASample()) {
            report(map, MapKeys.fault(key.getRawClass()));
        }
    }

    private boolean hasOwnKeyWriter(@Nullable BeanProperty field) {
        return field != null
                && field.getMember() != null
                && writing.getAnnotationIntrospector().findKeySerializer(writing.getConfig(), field.getMember())
                        != null;
    }

    /** Jackson could not even make a deserializer, and does not say for which field. This finds the innermost. */
    private void blame(Place place, JacksonException fault, Set<JavaType> tried) {
        JavaType type = place.type();
        tried.add(type);
        Optional<String> entity = JpaEntities.fault(type.getRawClass());
        if (entity.isPresent()) {
            report(place, entity.get());
            return;
        }
        for (Place part : parts(place)) {
            if (!tried.contains(part.type())) {
                try {
                    deserializerOf(part);
                } catch (JacksonException e) {
                    // A field's annotations can mend what fails without them, so only the same fault counts.
                    if (e.getOriginalMessage().equals(fault.getOriginalMessage())) {
                        blame(part, e, tried);
                        return;
                    }
                }
            }
        }
        if (type.getKeyType() != null && fault.getOriginalMessage().contains("Key deserializer")) {
            report(place, MapKeys.fault(type.getKeyType().getRawClass()));
        } else {
            String remedy = KotlinDetector.isKotlinType(type.getRawClass())
                    ? constructorRemedy(type.getRawClass())
                    : "Correct its constructors or annotations, or use a record.";
            report(
                    place,
                    "Jackson cannot read %s (%s). %s"
                            .formatted(type.toCanonical(), fault.getOriginalMessage(), remedy));
        }
    }

    private List<Place> parts(Place place) {
        if (place.type().getContentType() != null) {
            return List.of(place.content());
        }
        try {
            return reading.introspectBeanDescription(place.type()).findProperties().stream()
                    .map(property -> place.field(property.getName(), property.getPrimaryType(), null))
                    .toList();
        } catch (JacksonException | IllegalArgumentException e) {
            return List.of();
        }
    }

    private ValueDeserializer<?> deserializerOf(Place place) {
        return place.type().getValueHandler() instanceof ValueDeserializer<?> annotated
                ? annotated
                : reading.findContextualValueDeserializer(place.type(), place.field());
    }

    private @Nullable TypeDeserializer typeIdsOf(JavaType type) {
        return type.getTypeHandler() instanceof TypeDeserializer annotated
                ? annotated
                : reading.findTypeDeserializer(type);
    }

    /** The application's {@code DeserializationProblemHandler} may build what Jackson cannot. */
    private void reportUnbuildable(Place place, String problem) {
        if (reading.getConfig().getProblemHandlers() == null) {
            report(place, place.type().getRawClass().getName() + problem);
        }
    }

    private void report(Place place, String fault) {
        faults.add(
                "cannot read its payload%s: %s".formatted(place.path().isEmpty() ? "" : " at $" + place.path(), fault));
    }

    /** A type, where it stands in the payload, and the field whose annotations apply to it. */
    private record Place(
            JavaType type, String path, @Nullable BeanProperty field) {

        Place field(String name, JavaType fieldType, @Nullable BeanProperty property) {
            return new Place(fieldType, path + '.' + name, property);
        }

        Place content() {
            String step = type.isMapLikeType() ? ".*" : type.isReferenceType() ? "" : "[*]";
            return new Place(type.getContentType(), path + step, field);
        }

        Place as(JavaType other) {
            return new Place(other, path, null);
        }
    }
}

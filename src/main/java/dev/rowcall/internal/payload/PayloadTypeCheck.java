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
import tools.jackson.databind.util.ClassUtil;

/**
 * Finds the parts of a payload type that Jackson cannot build. Jackson itself reports such a part only when it reads
 * that part's JSON, so this class walks the deserializers that Jackson would use. A custom deserializer is trusted,
 * together with all types below it.
 */
final class PayloadTypeCheck {

    private final DeserializationContext reading;
    private final SerializationContext writing;
    private final Set<JavaType> seen = new HashSet<>();
    private final Set<String> problems = new LinkedHashSet<>();

    private PayloadTypeCheck(DeserializationContext reading, SerializationContext writing) {
        this.reading = reading;
        this.writing = writing;
    }

    static List<String> problems(JsonMapper mapper, JavaType type) {
        try (JsonParser parser = mapper.createParser("");
                JsonGenerator generator = mapper.createGenerator(Writer.nullWriter())) {
            PayloadTypeCheck check =
                    new PayloadTypeCheck((DeserializationContext) parser.objectReadContext(), (SerializationContext)
                            generator.objectWriteContext());
            check.checkType(new Place(type, "", null));
            return List.copyOf(check.problems);
        }
    }

    private void checkType(Place place) {
        try {
            checkValue(place, deserializerOf(place), typeIdsOf(place.type()));
        } catch (JacksonException e) {
            reportInnermost(place, e, new HashSet<>());
        }
    }

    private void checkValue(Place place, ValueDeserializer<?> deserializer, @Nullable TypeDeserializer typeIds) {
        ValueDeserializer<?> actual =
                deserializer instanceof KnownFields.CheckingDeserializer ? deserializer.getDelegatee() : deserializer;
        if (!PayloadMapper.isBuiltIn(actual)) {
            return;
        }
        boolean isObject = actual instanceof BeanDeserializerBase || actual instanceof AbstractDeserializer;
        Optional<String> entity = JpaEntities.problemWith(place.type().getRawClass());
        if (isObject && entity.isPresent() && writesFields(place)) {
            report(place, entity.get());
        } else if (isObject && typeIds != null) {
            checkSubtypes(place, typeIds);
        } else if (actual instanceof BeanDeserializerBase bean) {
            checkBean(place, bean);
        } else if (actual instanceof AbstractDeserializer && actual.getObjectIdReader(reading) == null) {
            reportUnbuildable(
                    place,
                    " is abstract, and its JSON does not say which subtype to build. Annotate it with"
                            + " @JsonTypeInfo(use = Id.NAME) and, unless it is sealed, @JsonSubTypes; or use a concrete class.");
        } else if (actual instanceof UnsupportedTypeDeserializer) {
            reportUnbuildable(place, " needs a Jackson module. Add the module for it to your dependencies.");
        } else if (actual instanceof ContainerDeserializerBase<?> container
                && place.type().isContainerType()) {
            checkKeys(place);
            if (container.getContentDeserializer() != null) {
                Place content = place.content();
                checkValue(content, container.getContentDeserializer(), typeIdsOf(content.type()));
            }
        } else if (actual instanceof ReferenceTypeDeserializer && place.type().isReferenceType()) {
            checkType(place.content());
        }
    }

    private void checkBean(Place place, BeanDeserializerBase bean) {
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
            checkType(place.as(creators.getDelegateType(reading.getConfig())));
            return;
        }
        if (creators.canCreateUsingArrayDelegate()) {
            checkType(place.as(creators.getArrayDelegateType(reading.getConfig())));
        }
        if (creators.canCreateUsingDefault() || creators.canCreateFromObjectWith()) {
            bean.properties().forEachRemaining(field -> checkField(place, field));
            bean.creatorProperties().forEachRemaining(field -> checkField(place, field));
        }
    }

    private void checkField(Place owner, SettableBeanProperty field) {
        boolean isBuiltFromJson = field.hasValueDeserializer()
                && !field.isIgnorable()
                && field.getInjectableValueId() == null
                && !(field instanceof InnerClassProperty);
        if (isBuiltFromJson) {
            checkValue(
                    owner.field(field.getName(), field.getType(), field),
                    field.getValueDeserializer(),
                    field.getValueTypeDeserializer());
        }
    }

    /** A constructor that takes one string or number cannot build a class that is written as a JSON object. */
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

    /** Returns false if the class or the field is written in another form than an object, such as a string. */
    private boolean writesFields(Place place) {
        if (place.field() != null && place.field().getAnnotation(JsonSerialize.class) != null) {
            return false;
        }
        ValueSerializer<?> serializer = writing.findValueSerializer(place.type());
        while (serializer.getDelegatee() != null) {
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

    private void checkSubtypes(Place place, TypeDeserializer typeIds) {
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
        // A base class that has subtypes does not need to be buildable itself.
        classes.removeIf(
                type -> base.hasRawClass(type) || !base.isTypeOrSuperTypeOf(type) || !ClassUtil.isConcrete(type));
        if (classes.isEmpty() && base.isConcrete()) {
            classes.add(base.getRawClass());
        }
        TypeIdResolver resolver = typeIds.getTypeIdResolver();
        boolean usesNames = resolver instanceof TypeNameIdResolver || resolver instanceof SimpleNameIdResolver;
        if (classes.isEmpty() && usesNames && !typeIds.hasDefaultImpl()) {
            reportUnbuildable(
                    place, " has no subtypes that Jackson knows of. List them in @JsonSubTypes, or make it sealed.");
        }
        for (Class<?> type : classes) {
            checkSubtype(place, type);
        }
    }

    private void checkSubtype(Place base, Class<?> type) {
        Place place;
        try {
            place = base.as(reading.constructSpecializedType(base.type(), type));
        } catch (IllegalArgumentException e) {
            // A Result<Void> is not a subtype of Result<String>, so no payload can hold it.
            return;
        }
        try {
            checkValue(place, reading.findContextualValueDeserializer(place.type(), null), null);
        } catch (JacksonException e) {
            reportInnermost(place, e, new HashSet<>());
        }
    }

    private void checkKeys(Place map) {
        JavaType key = map.type().getKeyType();
        if (key != null
                && writing.findKeySerializer(key, map.field()) instanceof MapKeys.CheckingSerializer written
                && !hasOwnKeyWriter(map.field())
                && written.corruptsSampleKey()) {
            report(map, MapKeys.problemWith(key.getRawClass()));
        }
    }

    private boolean hasOwnKeyWriter(@Nullable BeanProperty field) {
        return field != null
                && field.getMember() != null
                && writing.getAnnotationIntrospector().findKeySerializer(writing.getConfig(), field.getMember())
                        != null;
    }

    /** Jackson failed to create a deserializer, without saying for which field. Finds the innermost such field. */
    private void reportInnermost(Place place, JacksonException error, Set<JavaType> tried) {
        JavaType type = place.type();
        tried.add(type);
        Optional<String> entity = JpaEntities.problemWith(type.getRawClass());
        if (entity.isPresent()) {
            report(place, entity.get());
            return;
        }
        for (Place part : parts(place)) {
            if (!tried.contains(part.type())) {
                try {
                    deserializerOf(part);
                } catch (JacksonException e) {
                    // A field's annotations may fix an error that its type has alone, so only the same error counts.
                    if (e.getOriginalMessage().equals(error.getOriginalMessage())) {
                        reportInnermost(part, e, tried);
                        return;
                    }
                }
            }
        }
        if (type.getKeyType() != null && error.getOriginalMessage().contains("Key deserializer")) {
            report(place, MapKeys.problemWith(type.getKeyType().getRawClass()));
        } else {
            String remedy = KotlinDetector.isKotlinType(type.getRawClass())
                    ? constructorRemedy(type.getRawClass())
                    : "Correct its constructors or annotations, or use a record.";
            report(
                    place,
                    "Jackson cannot read %s (%s). %s"
                            .formatted(type.toCanonical(), error.getOriginalMessage(), remedy));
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

    private void report(Place place, String problem) {
        problems.add("cannot read its payload%s: %s"
                .formatted(place.path().isEmpty() ? "" : " at $" + place.path(), problem));
    }

    /** A type, its path in the payload, and the field whose annotations apply to it. */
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

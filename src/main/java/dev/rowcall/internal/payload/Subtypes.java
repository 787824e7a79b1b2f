package dev.rowcall.internal.payload;

import dev.rowcall.internal.config.ValidationException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.AbstractDeserializer;
import tools.jackson.databind.deser.bean.BeanDeserializer;
import tools.jackson.databind.deser.bean.BuilderBasedDeserializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.util.ClassUtil;

/**
 * Keeps the class of a payload that is a subtype of its declared type. Unless the declared type has
 * {@code @JsonTypeInfo}, Jackson would read such a payload back as the declared type, without the subtype's fields. So
 * the job gets a header with the name of the class.
 */
final class Subtypes {
    private final JsonMapper mapper;
    private final @Nullable ClassLoader applicationClasses = ClassUtils.getDefaultClassLoader();
    private final Map<Pair, Optional<String>> classNames = new ConcurrentHashMap<>();
    private final Map<JavaType, Boolean> open = new ConcurrentHashMap<>();

    Subtypes(JsonMapper mapper) {
        this.mapper = mapper;
    }

    /** Given a container's type, Jackson would write only those fields of an element that the declared class has. */
    ObjectWriter writerFor(JavaType declared, Class<?> actual) {
        return declared.isContainerType() || declared.isReferenceType()
                ? mapper.writer()
                : mapper.writerFor(specialize(declared, actual));
    }

    /** The class name that a reader will need, if any. Throws if no reader could build that class. */
    Optional<String> nameToStore(JavaType declared, Class<?> actual) {
        return declared.hasRawClass(actual)
                ? Optional.empty()
                : classNames.computeIfAbsent(new Pair(declared, actual), pair -> {
                    if (!needsClassName(declared)) {
                        return Optional.empty();
                    }
                    problemsWith(declared, actual).stream().findFirst().ifPresent(problem -> {
                        throw new ValidationException(
                                "payload", "is a %s, and a handler %s".formatted(actual.getName(), problem));
                    });
                    return Optional.of(actual.getName());
                });
    }

    /** The type to read a payload as, whose job names this class. Only a subtype of the declared type is ever built. */
    JavaType resolve(JavaType declared, String className) {
        if (!needsClassName(declared)) {
            return declared;
        }
        try {
            Class<?> actual = ClassUtils.forName(className, applicationClasses);
            return declared.isTypeOrSuperTypeOf(actual) ? specialize(declared, actual) : declared;
        } catch (ClassNotFoundException | LinkageError e) {
            throw new PayloadMismatch(declared, className, e);
        }
    }

    /** Whether Jackson builds this class, or none, whatever subtype was written. */
    boolean needsClassName(JavaType declared) {
        return open.computeIfAbsent(declared, type -> {
            try (JsonParser parser = mapper.createParser("")) {
                DeserializationContext reading = (DeserializationContext) parser.objectReadContext();
                if (ClassUtil.isJDKClass(type.getRawClass()) || reading.findTypeDeserializer(type) != null) {
                    return false;
                }
                ValueDeserializer<?> found = reading.findContextualValueDeserializer(type, null);
                ValueDeserializer<?> actual =
                        found instanceof KnownFields.CheckingDeserializer ? found.getDelegatee() : found;
                // An abstract class with a factory or a builder chooses its implementation itself.
                return actual instanceof AbstractDeserializer
                        || (actual instanceof BeanDeserializer && ClassUtil.isConcrete(actual.handledType()))
                        || (actual instanceof BuilderBasedDeserializer && type.isConcrete());
            } catch (JacksonException e) {
                // The check of the handler's type reports this.
                return false;
            }
        });
    }

    /** The value's own class, with the declared type's arguments. */
    private JavaType specialize(JavaType declared, Class<?> actual) {
        return declared.hasGenericTypes()
                ? mapper.getTypeFactory().constructSpecializedType(declared, actual, true)
                : mapper.constructType(actual);
    }

    private List<String> problemsWith(JavaType declared, Class<?> actual) {
        JavaType type = specialize(declared, actual);
        boolean losesArguments = actual.getTypeParameters().length > 0
                && (!type.hasGenericTypes()
                        || type.getBindings().getTypeParameters().stream().anyMatch(JavaType::isJavaLangObject));
        return losesArguments
                ? List.of("of %s cannot know its type arguments. Use a subclass that fixes them."
                        .formatted(declared.toCanonical()))
                : PayloadTypeCheck.problems(mapper, type);
    }

    private record Pair(JavaType declared, Class<?> actual) {}
}

package dev.rowcall.internal.http;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.rowcall.internal.config.ValidationException;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.ResolvableType;

/** A record as the API sees it. Reading requests and describing them both start here, so the two cannot differ. */
final class Shape {
    private static final Map<Class<?>, Shape> KNOWN = new ConcurrentHashMap<>();

    private final Map<String, Field> fields = new LinkedHashMap<>();
    private final Constructor<?> constructor;

    private Shape(Class<?> type) {
        for (RecordComponent component : type.getRecordComponents()) {
            About about = component.getAnnotation(About.class);
            // A record cannot have a component named wait.
            JsonProperty renamed = component.getAccessor().getAnnotation(JsonProperty.class);
            String name = renamed == null ? component.getName() : renamed.value();
            fields.put(
                    name,
                    new Field(
                            name,
                            ResolvableType.forType(component.getGenericType()),
                            !component.getAnnotatedType().isAnnotationPresent(Nullable.class),
                            component.getAccessor().isAnnotationPresent(JsonUnwrapped.class),
                            about == null ? "" : about.value()));
        }
        constructor = BeanUtils.getResolvableConstructor(type);
    }

    static Shape of(Class<?> type) {
        return KNOWN.computeIfAbsent(type, Shape::new);
    }

    Collection<Field> fields() {
        return fields.values();
    }

    /** {@code whole} is what an error calls the object. */
    Field field(String whole, String name) {
        Field field = fields.get(name);
        if (field == null) {
            throw new ValidationException(
                    whole, "has the unknown field " + ValidationException.quote(name) + ". " + choices());
        }
        return field;
    }

    String choices() {
        return fields.isEmpty() ? "It takes none here." : "The fields are " + fields.keySet() + '.';
    }

    /** Makes the record. An error puts the prefix before a field's name. */
    Object make(String prefix, Map<String, Object> values) {
        for (Field field : fields()) {
            if (field.required() && !values.containsKey(field.name())) {
                throw new ValidationException(prefix + field.name(), "is missing. " + field.about());
            }
        }
        return BeanUtils.instantiateClass(
                constructor, fields.keySet().stream().map(values::get).toArray());
    }

    record Field(String name, ResolvableType type, boolean required, boolean unwrapped, String about) {}
}

package dev.rowcall.internal.payload;

import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.ser.jackson.JsonValueSerializer;

/**
 * Refuses to write a JPA entity. An entity's JSON is stale by the time that the job runs, and writing it loads every
 * lazy association. The annotation is found by its name, because an application need not have JPA.
 */
final class JpaEntities extends ValueSerializerModifier {

    /** Returns an error message if the class is an entity, or a subclass of an entity such as a Hibernate proxy. */
    static Optional<String> problemWith(Class<?> type) {
        return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                .filter(candidate -> Arrays.stream(candidate.getDeclaredAnnotations())
                        .anyMatch(annotation ->
                                annotation.annotationType().getName().equals("jakarta.persistence.Entity")))
                .findFirst()
                .map(entity -> entity.getName()
                        + " is a JPA entity. Pass its id instead, and load the entity where it is needed.");
    }

    @Override
    public ValueSerializer<?> modifySerializer(
            SerializationConfig config, BeanDescription.Supplier description, ValueSerializer<?> serializer) {
        // With @JsonValue or a custom serializer, the application has already chosen how the entity is written.
        if (!PayloadMapper.isBuiltIn(serializer) || serializer instanceof JsonValueSerializer) {
            return serializer;
        }
        return problemWith(description.getBeanClass())
                .<ValueSerializer<?>>map(RefusingSerializer::new)
                .orElse(serializer);
    }
}

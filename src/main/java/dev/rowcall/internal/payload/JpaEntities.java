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
 * Refuses to write a JPA entity. Its JSON is stale by the time that the job runs, and writing it loads every lazy
 * association. Goes by names, because an application need not have JPA.
 */
final class JpaEntities extends ValueSerializerModifier {

    private static final long serialVersionUID = 1L;

    /** What is wrong with the class, if it is an entity, or a subclass of one such as Hibernate's proxy. */
    static Optional<String> fault(Class<?> type) {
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
        // With @JsonValue or a serializer of its own, the application has already said what stands for the entity.
        if (!PayloadMapper.isJacksons(serializer) || serializer instanceof JsonValueSerializer) {
            return serializer;
        }
        return fault(description.getBeanClass())
                .<ValueSerializer<?>>map(RefusingSerializer::new)
                .orElse(serializer);
    }
}

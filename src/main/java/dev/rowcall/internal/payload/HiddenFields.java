package dev.rowcall.internal.payload;

import com.fasterxml.jackson.annotation.JacksonInject;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.introspect.AnnotatedField;
import tools.jackson.databind.introspect.BeanPropertyDefinition;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.ser.bean.BeanSerializerBase;

/**
 * Refuses to write an object if Jackson can see none of its fields, as when its accessors lack the {@code get} prefix.
 * Despite {@code FAIL_ON_EMPTY_BEANS}, Jackson writes such an object as {@code {}} if its class has any Jackson
 * annotation.
 */
final class HiddenFields extends ValueSerializerModifier {

    @Override
    public ValueSerializer<?> modifySerializer(
            SerializationConfig config, BeanDescription.Supplier description, ValueSerializer<?> serializer) {
        if (!(serializer instanceof BeanSerializerBase)
                || serializer.properties().hasNext()) {
            return serializer;
        }
        // If Jackson can see properties but writes none, the class has excluded them on purpose.
        if (description.get().findProperties().stream().anyMatch(BeanPropertyDefinition::couldSerialize)) {
            return serializer;
        }
        JsonIgnoreProperties.Value ignored =
                config.getDefaultPropertyIgnorals(description.getBeanClass(), description.getClassInfo());
        for (AnnotatedField field : description.getClassInfo().fields()) {
            boolean isLeftOut = field.isTransient()
                    || field.hasAnnotation(JsonIgnore.class)
                    || field.hasAnnotation(JacksonInject.class)
                    || (ignored != null && ignored.getIgnored().contains(field.getName()));
            if (!isLeftOut) {
                return new RefusingSerializer(
                        "Jackson sees no field of %s, so '%s' would be lost. Add getters or @JsonProperty, or use a record."
                                .formatted(description.getBeanClass().getName(), field.getName()));
            }
        }
        return serializer;
    }
}

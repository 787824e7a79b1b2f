package dev.rowcall.internal.payload;

import com.fasterxml.jackson.annotation.JacksonAnnotation;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.PropertyName;
import tools.jackson.databind.deser.BeanDeserializerBuilder;
import tools.jackson.databind.deser.CreatorProperty;
import tools.jackson.databind.deser.SettableBeanProperty;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.introspect.AnnotatedField;
import tools.jackson.databind.introspect.AnnotatedMethod;
import tools.jackson.databind.introspect.BeanPropertyDefinition;
import tools.jackson.databind.util.ClassUtil;
import tools.jackson.databind.util.SimpleBeanPropertyDefinition;

/**
 * Reads back the value that a getter wrote when the field behind the getter has another name. For example,
 * {@code isPaid()} writes {@code paid} from a field {@code isPaid}, and {@code getItems()} may return {@code itemList}.
 * Jackson assumes that such a getter computes its value, and skips the value when reading.
 */
final class BackingFields extends ValueDeserializerModifier {

    /** Matches a name such as {@code isPaid} under each of Jackson's naming strategies. */
    private static final Pattern IS_PREFIX = Pattern.compile("(?:[iI]s(?=[A-Z])|(?:is|IS)[_.-])(.)(.*)");

    @Override
    public List<BeanPropertyDefinition> updateProperties(
            DeserializationConfig config, BeanDescription.Supplier description, List<BeanPropertyDefinition> all) {
        List<BeanPropertyDefinition> result = new ArrayList<>();
        for (BeanPropertyDefinition property : all) {
            if (isLazyCache(property)) {
                continue;
            }
            List<AnnotatedField> fields = candidates(description, property);
            result.add(
                    fields.isEmpty()
                            ? property
                            : SimpleBeanPropertyDefinition.construct(config, fields.get(0), property.getFullName()));
        }
        return result;
    }

    @Override
    public BeanDeserializerBuilder updateBuilder(
            DeserializationConfig config, BeanDescription.Supplier description, BeanDeserializerBuilder builder) {
        if (builder.getBuildMethod() != null) {
            addNamesWithoutIs(builder);
        }
        for (BeanPropertyDefinition getter : description.get().findProperties()) {
            List<AnnotatedField> fields = candidates(description, getter);
            SettableBeanProperty property = builder.findProperty(getter.getFullName());
            if (property != null && !fields.isEmpty()) {
                fields.forEach(field -> field.fixAccess(true));
                getter.getGetter().fixAccess(true);
                builder.addOrReplaceProperty(new BackedProperty(property, getter.getGetter(), fields), true);
            }
        }
        return builder;
    }

    /** Lombok's lazy getter caches its value in a final field that does not have the value's type. */
    private static boolean isLazyCache(BeanPropertyDefinition property) {
        return property.getMutator() instanceof AnnotatedField field
                && Modifier.isFinal(field.getModifiers())
                && field.getRawType() == AtomicReference.class
                && field.getType().getContentType().isJavaLangObject()
                && property.hasGetter()
                && property.getGetter().getRawType() != AtomicReference.class;
    }

    /** Returns the fields that may hold the value of a getter whose property Jackson cannot set. */
    private static List<AnnotatedField> candidates(
            BeanDescription.Supplier description, BeanPropertyDefinition getter) {
        if (!getter.hasGetter() || getter.getMutator() != null || description.isRecordType()) {
            return List.of();
        }
        List<BeanPropertyDefinition> all = description.get().findProperties();
        return StreamSupport.stream(description.getClassInfo().fields().spliterator(), false)
                .filter(field -> isPlainState(field) && mayBack(field, getter))
                .filter(field -> getter.getPrimaryType().isContainerType() || isNamedAfter(field, getter))
                .filter(field -> all.stream().noneMatch(property -> isWrittenBy(field, property)))
                .toList();
    }

    /** For a field {@code isPaid}, Lombok's builder has a method {@code isPaid}, but the JSON has {@code paid}. */
    private static void addNamesWithoutIs(BeanDeserializerBuilder builder) {
        List<SettableBeanProperty> properties = new ArrayList<>();
        builder.getProperties().forEachRemaining(properties::add);
        for (SettableBeanProperty property : properties) {
            Matcher name = IS_PREFIX.matcher(property.getName());
            if (property.getType().hasRawClass(boolean.class)
                    && !(property instanceof CreatorProperty)
                    && name.matches()) {
                String initial = name.group().startsWith("i") ? name.group(1).toLowerCase(Locale.ROOT) : name.group(1);
                PropertyName written = PropertyName.construct(initial + name.group(2));
                if (!builder.hasProperty(written)) {
                    builder.addProperty(property.withName(written));
                }
            }
        }
    }

    /** A field with a Jackson annotation is excluded, because the annotation decides how that field is read. */
    private static boolean isPlainState(AnnotatedField field) {
        return !field.isTransient()
                && !ClassUtil.isJDKClass(field.getDeclaringClass())
                && Arrays.stream(field.getAnnotated().getAnnotations())
                        .noneMatch(
                                annotation -> annotation.annotationType().isAnnotationPresent(JacksonAnnotation.class));
    }

    private static boolean isWrittenBy(AnnotatedField field, BeanPropertyDefinition property) {
        return property.getInternalName().equals(field.getName()) && (property.hasGetter() || field.isPublic());
    }

    private static boolean mayBack(AnnotatedField field, BeanPropertyDefinition getter) {
        JavaType returned = getter.getGetter().getType();
        return field.getType().isTypeOrSubTypeOf(returned.getRawClass())
                && field.getType()
                        .getBindings()
                        .getTypeParameters()
                        .equals(returned.getBindings().getTypeParameters());
    }

    private static boolean isNamedAfter(AnnotatedField field, BeanPropertyDefinition getter) {
        return field.getName().replaceAll("^(is|m)(?=[A-Z])|^m?_|_$", "").equalsIgnoreCase(getter.getInternalName());
    }

    /** Stores the value in a field only if the getter then returns it, so a computed getter overwrites nothing. */
    private static final class BackedProperty extends SettableBeanProperty.Delegating {

        private final AnnotatedMethod getter;
        private final List<AnnotatedField> fields;

        BackedProperty(SettableBeanProperty property, AnnotatedMethod getter, List<AnnotatedField> fields) {
            super(property);
            this.getter = getter;
            this.fields = fields;
        }

        @Override
        protected SettableBeanProperty withDelegate(SettableBeanProperty property) {
            return new BackedProperty(property, getter, fields);
        }

        @Override
        public void deserializeAndSet(JsonParser parser, DeserializationContext context, Object bean) {
            set(context, bean, delegate.deserialize(parser, context));
        }

        @Override
        public void set(DeserializationContext context, Object bean, @Nullable Object value) {
            for (AnnotatedField field : fields) {
                if (!getterReturns(bean, value) && ClassUtils.isAssignableValue(field.getRawType(), value)) {
                    Object before = field.getValue(bean);
                    field.setValue(bean, value);
                    if (!getterReturns(bean, value)) {
                        field.setValue(bean, before);
                    }
                }
            }
        }

        private boolean getterReturns(Object bean, @Nullable Object value) {
            try {
                Object returned = getter.getValue(bean);
                // An unmodifiable view of a collection may not implement equals.
                return Objects.deepEquals(returned, value)
                        || (returned instanceof Collection<?> view
                                && value instanceof Collection<?> elements
                                && view.size() == elements.size()
                                && new HashSet<>(view).containsAll(elements));
            } catch (IllegalArgumentException e) {
                // The getter threw, because it computes its value from a field that is not set yet.
                return false;
            }
        }
    }
}

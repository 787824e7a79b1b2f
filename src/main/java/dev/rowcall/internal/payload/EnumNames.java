package dev.rowcall.internal.payload;

import java.util.HashSet;
import java.util.Set;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.introspect.NopAnnotationIntrospector;

/**
 * Names an enum's constant by {@code name()} if an earlier one has the same {@code toString()}. Jackson 3 writes that
 * text, so of two currencies that both print as {@code $}, the second would arrive as the first.
 */
final class EnumNames extends NopAnnotationIntrospector {

    private static final long serialVersionUID = 1L;

    @Override
    public String[] findEnumValues(MapperConfig<?> config, AnnotatedClass type, Enum<?>[] constants, String[] names) {
        Set<String> taken = new HashSet<>();
        for (int i = 0; i < constants.length; i++) {
            if (names[i] == null && !taken.add(constants[i].toString())) {
                names[i] = constants[i].name();
            }
        }
        return names;
    }
}

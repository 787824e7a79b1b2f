package dev.rowcall.internal.payload;

import java.util.HashSet;
import java.util.Set;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.introspect.NopAnnotationIntrospector;

/**
 * Writes an enum constant by its {@code name()} if an earlier constant has the same {@code toString()}. Jackson 3
 * writes {@code toString()}, so if two currencies both print as {@code $}, the second would be read back as the first.
 */
final class EnumNames extends NopAnnotationIntrospector {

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

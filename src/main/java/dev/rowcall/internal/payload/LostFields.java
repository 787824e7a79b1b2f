package dev.rowcall.internal.payload;

import java.io.Writer;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.util.JsonGeneratorDelegate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.util.ClassUtil;

/**
 * Finds the fields of a subclass that a reader would drop, because it builds the declared class in its place. Too many
 * things decide which class Jackson builds, so a payload that holds a subclass is read back and compared.
 */
final class LostFields {
    private LostFields() {}

    /** Writes the value, and returns whether any object in it extends a class of the application. */
    static boolean writeAndWatch(ObjectWriter writer, Writer out, Object value) {
        try (SubclassWatcher watcher = new SubclassWatcher(writer.createGenerator(out))) {
            writer.writeValue(watcher, value);
            return watcher.sawSubclass;
        }
    }

    /** The path of a field that the first JSON has and the second lacks. */
    static Optional<String> between(String written, String readBack) {
        Set<String> lost = new TreeSet<>();
        Set<String> kept = new HashSet<>();
        collect(JsonMapper.shared().readTree(written), "$", lost);
        collect(JsonMapper.shared().readTree(readBack), "$", kept);
        lost.removeAll(kept);
        return lost.stream().findFirst();
    }

    /** Elements share one path, because a set may come back in another order. */
    private static void collect(JsonNode node, String path, Set<String> paths) {
        paths.add(path);
        if (node.isArray()) {
            node.forEach(element -> collect(element, path + "[*]", paths));
        }
        node.properties().forEach(field -> collect(field.getValue(), path + "." + field.getKey(), paths));
    }

    private static final class SubclassWatcher extends JsonGeneratorDelegate {
        private boolean sawSubclass;

        SubclassWatcher(JsonGenerator out) {
            super(out, false);
        }

        @Override
        public JsonGenerator writeStartObject(@Nullable Object value) {
            Class<?> parent = value == null ? null : value.getClass().getSuperclass();
            sawSubclass |= parent != null && !ClassUtil.isJDKClass(parent) && !(value instanceof JsonNode);
            return super.writeStartObject(value);
        }
    }
}

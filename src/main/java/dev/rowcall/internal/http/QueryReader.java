package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ValidationException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.StringUtils;
import org.springframework.web.util.UriComponentsBuilder;

/** Reads a query string into a record. A parameter with no value counts as left out. */
final class QueryReader {
    private QueryReader() {}

    static Object read(@Nullable String query, Class<?> type) {
        Shape shape = Shape.of(type);
        Map<String, Object> values = new HashMap<>();
        UriComponentsBuilder.newInstance()
                .replaceQuery(query)
                .build()
                .getQueryParams()
                .forEach((name, written) -> {
                    ResolvableType fieldType = shape.field("query", name).type();
                    boolean repeats = fieldType.toClass() == List.class;
                    ResolvableType itemType = repeats ? fieldType.getGeneric() : fieldType;
                    List<Object> items = written.stream()
                            .filter(StringUtils::hasLength)
                            .map(text -> decode(name, text))
                            .flatMap(text ->
                                    itemType.toClass().isEnum() ? Arrays.stream(text.split(",", -1)) : Stream.of(text))
                            .map(text -> requireNonNull(Scalar.of(itemType)).read(name, text))
                            .toList();
                    if (items.size() > 1 && !repeats) {
                        throw new ValidationException(name, "is given twice. Remove one.");
                    }
                    if (!items.isEmpty()) {
                        values.put(name, repeats ? items : items.get(0));
                    }
                });
        return shape.make("", values);
    }

    private static String decode(String name, String text) {
        try {
            return URLDecoder.decode(text, StandardCharsets.UTF_8);
        } catch (IllegalArgumentException e) {
            throw new ValidationException(name, "has a % that starts no escape. Write it as %25.", false, e);
        }
    }
}

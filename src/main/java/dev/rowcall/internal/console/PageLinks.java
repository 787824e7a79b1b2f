package dev.rowcall.internal.console;

import java.util.List;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/**
 * The links to the neighbours of a page of a list. A keyset cursor leads only forwards, so each address also carries the
 * cursors of the pages before it.
 *
 * @param previous a path, or empty on the first page
 * @param next a path, or empty on the last page
 */
record PageLinks(String previous, String next) {

    /** From further back than this, "previous" leads to the first page. */
    private static final int REMEMBERED = 20;

    /** {@code list} is the path of the first page, and {@code nextCursor} is empty on the last. */
    static PageLinks of(PageContext context, String list, String nextCursor) {
        String cursor = context.field("cursor");
        List<String> trail = List.of(StringUtils.tokenizeToStringArray(context.field("trail") + ',' + cursor, ","));
        return new PageLinks(
                cursor.isEmpty() || trail.isEmpty() ? "" : path(list, trail.subList(0, trail.size() - 1)),
                nextCursor.isEmpty()
                        ? ""
                        : path(
                                list,
                                Stream.concat(trail.stream(), Stream.of(nextCursor))
                                        .toList()));
    }

    private static String path(String list, List<String> cursors) {
        int last = cursors.size() - 1;
        return last < 0
                ? list
                : PageContext.path(
                        list,
                        "cursor",
                        cursors.get(last),
                        "trail",
                        String.join(",", cursors.subList(Math.max(0, last - REMEMBERED), last)));
    }
}

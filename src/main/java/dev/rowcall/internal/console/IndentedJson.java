package dev.rowcall.internal.console;

/** Pretty-prints stored JSON. It changes only white space, whereas a parser would rewrite numbers and escapes. */
final class IndentedJson {
    /** Longer JSON is shown as stored, because indenting can multiply its size. */
    private static final int MAX_LENGTH = 100_000;

    private static final int MAX_INDENT = 20;

    private IndentedJson() {}

    static String of(String json) {
        if (json.length() > MAX_LENGTH) {
            return json;
        }
        StringBuilder out = new StringBuilder();
        int depth = 0;
        char last = 0;
        for (int at = 0; at < json.length(); at++) {
            char next = json.charAt(at);
            if (Character.isWhitespace(next)) {
                continue;
            }
            boolean opened = last == '{' || last == '[';
            boolean closes = next == '}' || next == ']';
            depth += (opened ? 1 : 0) - (closes ? 1 : 0);
            if (opened != closes || last == ',') {
                out.append('\n').append("  ".repeat(Math.min(depth, MAX_INDENT)));
            }
            int end = next == '"' ? endOfString(json, at) : at;
            out.append(json, at, end + 1).append(next == ':' ? " " : "");
            at = end;
            last = next;
        }
        return out.toString();
    }

    private static int endOfString(String json, int start) {
        int at = start + 1;
        while (json.charAt(at) != '"') {
            at += json.charAt(at) == '\\' ? 2 : 1;
        }
        return at;
    }
}

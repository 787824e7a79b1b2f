package dev.rowcall.internal.http;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.Set;

/** Marks a record that is read from the request's JSON. */
@Target(ElementType.PARAMETER)
@Retention(RetentionPolicy.RUNTIME)
@interface Body {
    /** The body of a route that takes no field. */
    record Nothing() {}

    /**
     * A body in which null differs from a field that is left out.
     *
     * @param cleared the fields that were given as null
     */
    record Patch<T>(T given, Set<String> cleared) {}
}

package dev.rowcall.internal.http;

import dev.rowcall.internal.config.ApiKey;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Says who may call a route and what it does. {@link Authorization} lets nobody into a route without it. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@interface Route {
    /** The scope that it needs, or none if it needs no key. */
    ApiKey.Scope[] scope();

    String summary();

    /** When a route that creates something answers 200 in place of 201, if ever. */
    String repeated() default "";
}

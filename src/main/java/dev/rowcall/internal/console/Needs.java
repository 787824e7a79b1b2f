package dev.rowcall.internal.console;

import dev.rowcall.internal.config.ApiKey;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The scopes that a page or an action takes, or none if it is open to all. {@link Door} lets nobody into one without it. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@interface Needs {
    ApiKey.Scope[] value();
}

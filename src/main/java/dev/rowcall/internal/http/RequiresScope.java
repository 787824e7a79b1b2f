package dev.rowcall.internal.http;

import dev.rowcall.internal.config.ApiKey;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The scopes that a route or a page needs, or none if it is open to all. One without this annotation admits nobody. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface RequiresScope {
    ApiKey.Scope[] value();
}

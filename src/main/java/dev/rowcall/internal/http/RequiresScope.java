package dev.rowcall.internal.http;

import dev.rowcall.internal.config.ApiKey;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The scopes that a route or a console page needs, or an empty list if it is open to everyone. A handler without this
 * annotation admits nobody.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface RequiresScope {
    ApiKey.Scope[] value();
}

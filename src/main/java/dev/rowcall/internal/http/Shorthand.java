package dev.rowcall.internal.http;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Lets a request give a string in place of this record, as the value of one of its fields. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@interface Shorthand {
    String value();
}

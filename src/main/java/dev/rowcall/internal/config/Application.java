package dev.rowcall.internal.config;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/**
 * Tells one application on a database from another.
 *
 * @param name its {@code spring.application.name}, if it has one
 * @param mainPackage the package of its main class, which stands in for a missing name
 */
public record Application(@Nullable String name, String mainPackage) {

    /** What messages and {@code shared-with} call it. */
    public String label() {
        return requireNonNullElse(name, mainPackage);
    }
}

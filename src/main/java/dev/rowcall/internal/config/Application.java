package dev.rowcall.internal.config;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/**
 * Identifies an application among those that share a database.
 *
 * @param name the application's {@code spring.application.name}, if it has one
 * @param mainPackage the package of its main class, which is used when it has no name
 */
public record Application(@Nullable String name, String mainPackage) {

    /** Returns the name that messages and the {@code shared-with} setting use for this application. */
    public String label() {
        return requireNonNullElse(name, mainPackage);
    }
}

/**
 * The web console: controllers for the templates in {@code src/main/jte}, on a private servlet. It authenticates
 * callers as the HTTP API does, and changes jobs only through the feature packages.
 */
@NullMarked
package dev.rowcall.internal.console;

import org.jspecify.annotations.NullMarked;

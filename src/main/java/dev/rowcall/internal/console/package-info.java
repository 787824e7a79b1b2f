/**
 * The web console: pages for the templates in {@code src/main/jte}, on a servlet of its own.
 * It knows callers as the HTTP API does, and changes jobs only through the queue's state changes.
 */
@NullMarked
package dev.rowcall.internal.console;

import org.jspecify.annotations.NullMarked;

/**
 * Writes and reads payloads as JSON, so that a handler gets exactly what was enqueued. This package may use
 * {@code config}.
 */
@NullMarked
package dev.rowcall.internal.payload;

import org.jspecify.annotations.NullMarked;

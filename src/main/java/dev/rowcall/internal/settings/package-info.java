/**
 * The queue settings that are in force, and how each process declares its own in the database.
 * It may use {@code schedule}, {@code runtime} and the store.
 */
@NullMarked
package dev.rowcall.internal.settings;

import org.jspecify.annotations.NullMarked;

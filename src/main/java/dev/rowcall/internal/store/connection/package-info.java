/**
 * The connections and transactions that statements run on: the application's own, and Rowcall's private pool.
 * It may use {@code model} and {@code config}.
 */
@NullMarked
package dev.rowcall.internal.store.connection;

import org.jspecify.annotations.NullMarked;

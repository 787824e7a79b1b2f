/**
 * Checks the database server and migrates the schema, without holding up the replicas that are running.
 * It may use {@code store.connection} and {@code config}.
 */
@NullMarked
package dev.rowcall.internal.store.migration;

import org.jspecify.annotations.NullMarked;

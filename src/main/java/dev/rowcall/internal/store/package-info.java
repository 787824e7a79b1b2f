/**
 * Every SQL statement, one class for each concern, with the connections that run them and the migrations.
 * It decides nothing, and touches only the settings and the public API.
 */
@NullMarked
package dev.rowcall.internal.store;

import org.jspecify.annotations.NullMarked;

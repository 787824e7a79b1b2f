/**
 * Adapts Jackson so that a payload is read as it was written, and finds the types for which it could not be.
 * It touches no other package of Rowcall.
 */
@NullMarked
package dev.rowcall.internal.json;

import org.jspecify.annotations.NullMarked;

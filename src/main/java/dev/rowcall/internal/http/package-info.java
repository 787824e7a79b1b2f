/**
 * The HTTP API, as a servlet of its own that shares nothing with the host's.
 * It translates to and from the queue's state changes, and decides nothing but who may call.
 */
@NullMarked
package dev.rowcall.internal.http;

import org.jspecify.annotations.NullMarked;

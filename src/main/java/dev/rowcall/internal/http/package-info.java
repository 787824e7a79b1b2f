/**
 * The HTTP API: a protocol adapter in a servlet of its own, which shares nothing with the application's Spring MVC. It
 * authorizes requests and calls the features, and holds no queue logic. The SQS adapter and the console reuse its
 * authentication, limits and error handling.
 */
@NullMarked
package dev.rowcall.internal.http;

import org.jspecify.annotations.NullMarked;

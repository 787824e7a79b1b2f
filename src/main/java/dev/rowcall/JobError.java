package dev.rowcall;

import java.time.Instant;

/**
 * The reason why an attempt failed.
 *
 * @param attempt the attempt's number
 * @param at when the failure was recorded
 * @param type the exception's class name, the type that a consumer reported, or one of Rowcall's own types:
 *     {@code timeout}, {@code worker lost}, {@code shutdown}, {@code payload mismatch}, {@code visibility lapsed},
 *     {@code expired}, {@code superseded}, {@code parent cancelled} and {@code outcome refused}
 * @param message the exception's message, or an empty string
 */
public record JobError(int attempt, Instant at, String type, String message) {}

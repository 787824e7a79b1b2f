package dev.rowcall;

import java.time.Instant;

/**
 * Why an attempt failed.
 *
 * @param attempt the attempt's number
 * @param at when the failure was recorded
 * @param type the exception's class name, or one of Rowcall's own: {@code timeout}, {@code worker lost}, {@code
 *     shutdown}, {@code payload mismatch}, {@code visibility lapsed}, {@code expired}, {@code superseded} and
 *     {@code parent cancelled}; or what a consumer reported
 * @param message the exception's message, or empty
 */
public record JobError(int attempt, Instant at, String type, String message) {}

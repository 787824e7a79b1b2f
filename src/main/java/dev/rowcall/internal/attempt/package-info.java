/**
 * How an attempt begins and ends, for workers and consumers alike: the claim, the retry policy and the outcome.
 * It may use {@code job} and the packages below that.
 */
@NullMarked
package dev.rowcall.internal.attempt;

import org.jspecify.annotations.NullMarked;

/**
 * What operators see: meters, health and the state of the fleet. It changes no job.
 * It may use {@code queue} and the packages below that.
 */
@NullMarked
package dev.rowcall.internal.monitoring;

import org.jspecify.annotations.NullMarked;

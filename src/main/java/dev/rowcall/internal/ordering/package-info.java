/**
 * Jobs that wait for other jobs: groups, debounce keys and dependencies.
 * It may use {@code settings}, {@code runtime} and the store.
 */
@NullMarked
package dev.rowcall.internal.ordering;

import org.jspecify.annotations.NullMarked;

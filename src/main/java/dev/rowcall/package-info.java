/**
 * Rowcall's public API. Enqueue jobs with {@link dev.rowcall.Jobs}, and handle them with a
 * {@link dev.rowcall.JobHandler}. This package depends on no other package of Rowcall.
 */
@NullMarked
package dev.rowcall;

import org.jspecify.annotations.NullMarked;

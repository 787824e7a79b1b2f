/**
 * Rowcall's public API: enqueue with {@link dev.rowcall.Jobs}, and work a queue with a {@link dev.rowcall.JobHandler}.
 * It depends on no other package of Rowcall.
 */
@NullMarked
package dev.rowcall;

import org.jspecify.annotations.NullMarked;

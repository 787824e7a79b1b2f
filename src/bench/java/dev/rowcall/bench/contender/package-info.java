/**
 * What runs in a contender's own process: its queue, its handlers, and the commands that the harness sends it.
 * It knows nothing of the harness or the scenarios.
 */
package dev.rowcall.bench.contender;

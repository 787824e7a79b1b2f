/**
 * One class for each workload, with the handlers and commands that only it needs. {@code Benchmark} lists them.
 * Nested handlers and commands run in Rowcall's process, which has no peer on its class path.
 */
package dev.rowcall.bench.scenario;

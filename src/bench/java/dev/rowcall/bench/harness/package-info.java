/**
 * The database, the contenders' processes, their turns, and the report.
 * It sends the commands of {@code contender}, and knows no scenario.
 */
package dev.rowcall.bench.harness;

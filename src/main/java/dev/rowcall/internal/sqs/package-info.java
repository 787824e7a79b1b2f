/**
 * The SQS endpoint: it translates that protocol's queues and messages to Rowcall's queues and jobs, and decides nothing.
 * It may use the HTTP API's servlet and callers, the consumers, and all below them.
 */
@NullMarked
package dev.rowcall.internal.sqs;

import org.jspecify.annotations.NullMarked;

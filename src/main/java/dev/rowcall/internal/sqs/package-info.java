/**
 * The SQS protocol adapter. It translates SQS's queues and messages to Rowcall's queues and jobs, and holds no queue
 * logic. It may use the servlet and authentication of {@code http}, {@code consumer}, and the packages below them.
 */
@NullMarked
package dev.rowcall.internal.sqs;

import org.jspecify.annotations.NullMarked;

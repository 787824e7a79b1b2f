/**
 * Consumers that claim jobs over HTTP or SQS: long polls, receipts, visibility timeouts and redrives.
 * It may use {@code attempt} and the packages below that.
 */
@NullMarked
package dev.rowcall.internal.consumer;

import org.jspecify.annotations.NullMarked;

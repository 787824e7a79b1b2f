package dev.rowcall.autoconfigure;

import dev.rowcall.internal.queue.DatabaseJobs;
import dev.rowcall.internal.queue.DatabaseQueues;

/** What the doors call. They do not take the beans Jobs and Queues, which a host's test may replace with mocks. */
record Operations(DatabaseJobs jobs, DatabaseQueues queues) {}

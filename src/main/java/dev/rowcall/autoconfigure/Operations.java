package dev.rowcall.autoconfigure;

import dev.rowcall.internal.job.DefaultJobs;
import dev.rowcall.internal.queue.DefaultQueues;

/** What the doors call. They do not take the beans Jobs and Queues, which a host's test may replace with mocks. */
record Operations(DefaultJobs jobs, DefaultQueues queues) {}

package dev.rowcall.internal.queue;

import org.springframework.context.annotation.Import;

/** The beans for whole queues. */
@Import({DefaultQueues.class, DepthCounter.class, QueuePurger.class, FailedJobs.class, ActionPreviews.class})
public final class QueueBeans {}

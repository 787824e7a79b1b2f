package dev.rowcall.internal.job;

import org.springframework.context.annotation.Import;

/** The beans that enqueue, find and change jobs. */
@Import({
    DefaultJobs.class,
    Enqueuer.class,
    JobReader.class,
    IdempotencyKeys.class,
    CompletionWatcher.class,
    Tracing.class,
    CarriedContext.class,
    JobSearch.class,
    JobCanceller.class,
    SignalSender.class,
    DroppedMessages.class
})
public final class JobBeans {}

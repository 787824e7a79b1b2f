package dev.rowcall.internal.job;

import org.springframework.context.annotation.Import;

/** The beans for single jobs. */
@Import({
    DefaultJobs.class,
    Enqueuer.class,
    JobReader.class,
    CompletionWatcher.class,
    Tracing.class,
    DroppedMessages.class
})
public final class JobBeans {}

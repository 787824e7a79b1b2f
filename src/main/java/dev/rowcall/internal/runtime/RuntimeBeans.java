package dev.rowcall.internal.runtime;

import org.springframework.context.annotation.Import;

/** The beans that every feature may use. */
@Import({
    BackgroundThreads.class,
    FailureLog.class,
    AttemptLog.class,
    Notifier.class,
    Installation.class,
    ConsoleSessions.class,
    SentForms.class
})
public final class RuntimeBeans {}

package dev.rowcall.internal.attempt;

import org.springframework.context.annotation.Import;

/** The beans that begin and end attempts. */
@Import({JobClaimer.class, RetryPolicy.class, OutcomeRecorder.class, RefusedOutcomes.class})
public final class AttemptBeans {}

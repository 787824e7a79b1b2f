package dev.rowcall.internal.model;

import java.util.List;

/**
 * The jobs that an action would touch.
 *
 * @param isPartial whether the search stopped at 100,000 jobs, so that there may be more
 */
public record ChosenJobs(List<Long> ids, boolean isPartial) {}

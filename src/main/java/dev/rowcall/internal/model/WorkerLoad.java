package dev.rowcall.internal.model;

import java.util.List;

/** The jobs of one queue that one worker holds, with the ids of the five oldest. */
public record WorkerLoad(long worker, String queue, long count, List<Long> ids) {}

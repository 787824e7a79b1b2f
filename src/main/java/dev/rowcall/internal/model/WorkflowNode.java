package dev.rowcall.internal.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A job of a workflow. Its queue and state are null if it is no longer kept. */
public record WorkflowNode(
        long id, @Nullable String queue, @Nullable String state, List<Long> parents, List<Long> children) {}

package dev.rowcall.internal.monitoring;

import org.springframework.context.annotation.Import;

/** The beans behind the meters, the health indicators, the console's figures and the search. */
@Import({JobMeters.class, QueueDepths.class, SnapshotAge.class, Readiness.class, FleetStatus.class, JobSearch.class})
public final class MonitoringBeans {}

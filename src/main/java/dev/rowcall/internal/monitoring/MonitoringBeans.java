package dev.rowcall.internal.monitoring;

import org.springframework.context.annotation.Import;

/** The beans behind the meters, the health indicators and the console's figures. */
@Import({JobMeters.class, QueueDepths.class, SnapshotAge.class, Readiness.class, FleetStatus.class})
public final class MonitoringBeans {}

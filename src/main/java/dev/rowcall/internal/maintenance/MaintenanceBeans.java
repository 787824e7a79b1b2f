package dev.rowcall.internal.maintenance;

import org.springframework.context.annotation.Import;

/** The maintenance that each running process does for the whole fleet. */
@Import({
    HistoryCleaner.class,
    JobExpirer.class,
    DeadlineExpirer.class,
    OrphanCleaner.class,
    DeletionRepair.class,
    PeriodicTasks.class
})
public final class MaintenanceBeans {}

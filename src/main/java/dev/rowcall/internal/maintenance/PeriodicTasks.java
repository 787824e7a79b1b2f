package dev.rowcall.internal.maintenance;

import dev.rowcall.internal.consumer.RedriveService;
import dev.rowcall.internal.monitoring.JobMeters;
import dev.rowcall.internal.runtime.BackgroundThread;
import jakarta.annotation.PreDestroy;
import org.springframework.scheduling.annotation.Scheduled;

/** Runs the periodic tasks of beans that outlive the maintenance thread. */
final class PeriodicTasks {

    private final RedriveService redrives;
    private final JobMeters meters;
    private final BackgroundThread maintenance;

    PeriodicTasks(RedriveService redrives, JobMeters meters, BackgroundThread maintenance) {
        this.redrives = redrives;
        this.meters = meters;
        this.maintenance = maintenance;
    }

    @Scheduled(fixedDelay = 250, scheduler = "maintenance")
    void advanceRedrives() {
        redrives.advanceAll();
    }

    @Scheduled(fixedDelay = 5000, scheduler = "maintenance")
    void writeActivity() {
        meters.writeActivity();
    }

    @PreDestroy
    void stop() {
        maintenance.closeAfter(meters::writeActivity);
    }
}

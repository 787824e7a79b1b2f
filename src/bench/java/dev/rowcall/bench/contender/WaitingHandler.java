package dev.rowcall.bench.contender;

import dev.rowcall.Job;
import org.springframework.beans.factory.annotation.Value;

/** Waits, as a handler does for another service. */
public class WaitingHandler extends EmptyHandler {
    private final long millis;

    WaitingHandler(@Value("${bench.wait}") long millis) {
        this.millis = millis;
    }

    public static Setup setup(int millis) {
        return Setup.handledBy(WaitingHandler.class).with("bench.wait", millis);
    }

    @Override
    public void handle(Job<Payload> job) throws InterruptedException {
        Tally.started(job.payload());
        Thread.sleep(millis);
    }
}

package dev.rowcall.bench.contender;

import dev.rowcall.Job;
import dev.rowcall.JobHandler;

/** Rowcall's handler of empty jobs, and the base of those that do more. */
public class EmptyHandler implements JobHandler<Payload> {

    @Override
    public String queue() {
        return Setup.QUEUE;
    }

    @Override
    public void handle(Job<Payload> job) throws Exception {
        Tally.started(job.payload());
    }
}

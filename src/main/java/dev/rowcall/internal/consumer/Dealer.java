package dev.rowcall.internal.consumer;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.Position;
import dev.rowcall.internal.queue.QueueMeters;
import dev.rowcall.internal.queue.Receipts;
import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.store.ClaimedJob;
import dev.rowcall.internal.store.Claims;
import dev.rowcall.internal.store.Receipt;
import dev.rowcall.internal.store.Sessions;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Makes one claim for a group of calls, and deals out its jobs. */
final class Dealer {
    private final SecureRandom tokens = new SecureRandom();
    private final Core core;
    private final Claims claims;
    private final Receipts receipts;

    Dealer(Core core, Sessions sessions, Receipts receipts) {
        this.core = core;
        this.claims = Claims.on(sessions);
        this.receipts = receipts;
    }

    /** Returns a number of jobs that the queue no longer has, or {@link Integer#MAX_VALUE} if it may have any number. */
    int deal(Position position, List<Line.Call> group) {
        List<Line.Call> present = new ArrayList<>();
        for (Line.Call call : group) {
            if (call.want.hungUp().getAsBoolean()) {
                call.answer.complete(List.of());
            } else {
                present.add(call);
            }
        }
        if (present.isEmpty()) {
            return Integer.MAX_VALUE;
        }
        Want first = present.get(0).want;
        Claims.Batch batch = claim(
                position,
                first,
                present.stream().mapToInt(call -> call.want.max()).sum());
        if (batch.jobs().isEmpty() && batch.cutShort() && batch.found() >= first.min()) {
            present.get(0)
                    .answer
                    .completeExceptionally(new BadInput(
                            "min",
                            "is " + first.min()
                                    + ", and that many jobs of this queue hold more than the 32 MB of one answer. Ask for fewer.",
                            true,
                            null));
            return Integer.MAX_VALUE;
        }
        handOut(batch, present);
        if (batch.jobs().isEmpty()) {
            return Math.min(batch.found() + 1, first.min());
        }
        core.settings().name(first.queue());
        return batch.drained() ? 1 : Integer.MAX_VALUE;
    }

    private Claims.Batch claim(Position position, Want want, int limit) {
        QueueSettings settings = core.settings().of(want.queue());
        Duration visibility = requireNonNullElse(want.visibility(), settings.visibility());
        Claims.Batch batch = claims.lease(
                new Claims.Request(want.queue(), settings, tokens.nextLong(), limit, position.begin()),
                new Claims.ForConsumer(want.consumer(), visibility, want.min()));
        position.advance(batch);
        if (!batch.jobs().isEmpty()) {
            core.signals().leased(visibility);
        }
        return batch;
    }

    private void handOut(Claims.Batch batch, List<Line.Call> calls) {
        int dealt = 0;
        for (Line.Call call : calls) {
            List<ClaimedJob> jobs = batch.jobs()
                    .subList(
                            dealt,
                            Math.min(dealt + call.want.max(), batch.jobs().size()));
            dealt += jobs.size();
            if (jobs.isEmpty()) {
                return;
            }
            if (call.answer.complete(jobs)) {
                QueueMeters meters = core.meters().of(call.want.queue());
                jobs.forEach(job -> meters.waited(TimeUnit.MICROSECONDS.toNanos(batch.claimedAt() - job.runAt())));
            } else {
                receipts.release(
                        new Receipts.Holder(call.want.consumer(), queue -> true),
                        jobs.stream().map(job -> Receipt.of(job.claim())).toList(),
                        null);
            }
        }
    }
}

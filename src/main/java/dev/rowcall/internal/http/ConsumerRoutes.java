package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.ConsumerRequest;
import dev.rowcall.internal.consumer.LongPollService;
import dev.rowcall.internal.consumer.ReceiptService;
import dev.rowcall.internal.job.IdempotencyKeys;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.model.ClaimMode;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.model.Receipt;
import dev.rowcall.internal.monitoring.JobSearch;
import dev.rowcall.internal.payload.PayloadCodec;
import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;
import tools.jackson.databind.util.RawValue;

/** Claims jobs for consumers, and takes their outcomes. */
@RestController
final class ConsumerRoutes {
    private final JobSearch search;
    private final LongPollService consumers;
    private final ReceiptService receipts;
    private final PayloadCodec json;

    ConsumerRoutes(JobSearch search, LongPollService consumers, PayloadCodec json) {
        this.search = search;
        this.consumers = consumers;
        this.receipts = consumers.receipts();
        this.json = json;
    }

    @PostMapping("/queues/{queue}/claims")
    @Route(scope = ApiKey.Scope.CONSUME, summary = "Claim jobs, waiting for them if need be")
    DeferredResult<Claimed> claim(
            Caller caller, @PathVariable String queue, @Body ClaimRequest body, HttpServletRequest request) {
        int min = JobValidator.count("min", requireNonNullElse(body.min(), 1), ConsumerRequest.MOST);
        int max = JobValidator.count("max", requireNonNullElse(body.max(), min), ConsumerRequest.MOST);
        if (min > max) {
            throw new ValidationException(
                    "min", "is %s, more than the max of %s. Raise max, or leave it out.".formatted(min, max));
        }
        Duration visibility = body.visibility() == null ? null : JobValidator.visibility(body.visibility());
        LongPoll poll = new LongPoll(request, body.waitFor());
        poll.watchSocket();
        ConsumerRequest want = new ConsumerRequest(
                queue,
                holder(caller, request).name(),
                min,
                max,
                visibility,
                ClaimMode.JOBS,
                poll::hasHungUp,
                poll.share()::resize);
        return poll.answer(
                consumers.claim(want, poll.length()),
                claimed -> new Claimed(claimed.stream()
                        .map(job -> ClaimedJobView.of(job, caller))
                        .toList()));
    }

    @PostMapping("/jobs/{id}/complete")
    @Route(scope = ApiKey.Scope.CONSUME, summary = "Complete a claimed job")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void complete(Caller caller, JobId id, @Body CompleteRequest body, HttpServletRequest request) {
        String result = body.result() == null || "null".equals(body.result().rawValue())
                ? null
                : json.write("result", body.result()).json();
        show(
                caller,
                id,
                body.receipt(),
                receipt -> receipts.complete(holder(caller, request), List.of(receipt), result, true)
                        .isEmpty());
    }

    @PostMapping("/jobs/{id}/fail")
    @Route(scope = ApiKey.Scope.CONSUME, summary = "Fail a claimed job's attempt")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void fail(Caller caller, JobId id, @Body FailRequest body, HttpServletRequest request) {
        boolean permanent = Boolean.TRUE.equals(body.permanent());
        if (permanent && body.retryIn() != null) {
            throw new ValidationException(
                    "retryIn", "is given, and a permanent failure is not retried. Send one of them.");
        }
        ReportedError error = requireNonNullElse(body.error(), new ReportedError(null, null));
        ReceiptService.Report report = new ReceiptService.Report(
                requireNonNullElse(error.type(), "consumer"),
                requireNonNullElse(error.message(), ""),
                body.retryIn(),
                permanent);
        show(caller, id, body.receipt(), receipt -> receipts.fail(holder(caller, request), receipt, report));
    }

    @PostMapping("/jobs/{id}/extend")
    @Route(scope = ApiKey.Scope.CONSUME, summary = "Keep a claimed job for longer")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void extend(Caller caller, JobId id, @Body ExtendRequest body, HttpServletRequest request) {
        Duration visibility = JobValidator.visibility(body.visibility());
        show(
                caller,
                id,
                body.receipt(),
                receipt -> !receipts.changeVisibility(
                                holder(caller, request), Map.of(receipt, visibility), lease -> true)
                        .isEmpty());
    }

    @PostMapping("/jobs/{id}/release")
    @Route(scope = ApiKey.Scope.CONSUME, summary = "Hand a claimed job back, with its attempt")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void release(Caller caller, JobId id, @Body ReleaseRequest body, HttpServletRequest request) {
        Duration delay = Duration.ZERO.equals(body.delay()) ? null : body.delay();
        show(caller, id, body.receipt(), receipt -> receipts.release(holder(caller, request), List.of(receipt), delay));
    }

    @PostMapping("/queues/{queue}/completions")
    @Route(scope = ApiKey.Scope.CONSUME, summary = "Complete many claimed jobs")
    Completed completeAll(
            Caller caller, @PathVariable String queue, @Body CompletionsRequest body, HttpServletRequest request) {
        Map<String, Receipt> given = new LinkedHashMap<>();
        body.receipts().forEach(text -> given.put(text, Receipt.parse(text)));
        boolean atomic = Boolean.TRUE.equals(body.atomic());
        Set<Receipt> stale = receipts.complete(
                new ReceiptService.Holder(holder(caller, request).name(), queue::equals), given.values(), null, atomic);
        given.values().retainAll(stale);
        if (atomic && !stale.isEmpty()) {
            ApiException refusal = new ApiException(
                    HttpStatus.CONFLICT,
                    "Some receipts are stale, so none was completed. Release the others, or let them lapse.");
            refusal.getBody().setProperty("stale", given.keySet());
            throw refusal;
        }
        return new Completed(List.copyOf(given.keySet()));
    }

    private void show(Caller caller, JobId id, String written, Predicate<Receipt> change) {
        Receipt receipt = Receipt.parse(written);
        boolean fits = receipt.id() == id.value();
        if (!fits || !change.test(receipt)) {
            Optional<JobSummary> job = fits ? id.lookUp(search, caller) : Optional.of(id.find(search, caller));
            throw new ApiException(
                    HttpStatus.CONFLICT,
                    "Job %s is %s, and not this receipt's to keep: the receipt is stale, or it has lapsed on a queue that is full. Stop working on the job."
                            .formatted(
                                    id.value(),
                                    job.map(JobSummary::state).map(Scalar::name).orElse("gone")));
        }
    }

    private static ReceiptService.Holder holder(Caller caller, HttpServletRequest request) {
        return new ReceiptService.Holder(caller.nameAt(request), caller::sees);
    }

    record ClaimRequest(
            @About("The most jobs to claim, up to 1,000. Default min.") @Nullable
            Integer max,

            @About("With fewer jobs than this, none is claimed. Default 1.") @Nullable
            Integer min,

            @JsonProperty("wait") @About("How long to wait for them, up to 60s. Default 0.") @Nullable
            Duration waitFor,

            @About("How long the jobs are the caller's. Default the queue's.") @Nullable
            Duration visibility) {}

    record Claimed(
            @About("In the order in which to run them. Empty if the wait has passed.")
            List<ClaimedJobView> jobs) {}

    record ClaimedJobView(
            long id,

            @About("Shown to complete, fail, extend or release the job.")
            String receipt,

            @About("Counts from 1.") int attempt,
            RawValue payload,
            Map<String, String> headers,

            @About(
                    "For calls to other systems: the same in every attempt, retry and dead letter, and never another job's.")
            String idempotencyKey) {
        static ClaimedJobView of(ClaimedJob job, Caller caller) {
            return new ClaimedJobView(
                    job.claim().id(),
                    Receipt.of(job.claim()).text(),
                    job.claim().attempt(),
                    new RawValue(job.payload()),
                    caller.masking().headers(PayloadCodec.readHeaders(job.headers())),
                    IdempotencyKeys.of(job));
        }
    }

    record CompleteRequest(
            @About("The receipt from the claim.") String receipt,

            @About("Any JSON value, stored with the job.") @Nullable
            RawValue result) {}

    record FailRequest(
            @About("The receipt from the claim.") String receipt,

            @About("What went wrong: a message, or a type and a message.") @Nullable
            ReportedError error,

            @About("Replaces the queue's backoff.") @Nullable
            Duration retryIn,

            @About("Fails the job for good, whatever attempts it has left.") @Nullable
            Boolean permanent) {}

    @Shorthand("message")
    record ReportedError(
            @About("Default consumer.") @Nullable String type,
            @Nullable String message) {}

    record ExtendRequest(
            @About("The receipt from the claim.") String receipt,

            @About("How long from now the job is the caller's.")
            Duration visibility) {}

    record ReleaseRequest(
            @About("The receipt from the claim.") String receipt,

            @About("How long until it is due again. Without, it keeps its place.") @Nullable
            Duration delay) {}

    record CompletionsRequest(
            @About("An array of up to 10,000 receipts from claims on this queue.")
            List<String> receipts,

            @About("Whether one stale receipt completes none, with a 409.") @Nullable
            Boolean atomic) {}

    record Completed(
            @About("The receipts that completed nothing.") List<String> stale) {}
}

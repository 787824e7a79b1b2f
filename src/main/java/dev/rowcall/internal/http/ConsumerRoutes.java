package dev.rowcall.internal.http;

import static dev.rowcall.internal.config.ApiKey.Scope.CONSUME;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.ConsumerRequest;
import dev.rowcall.internal.consumer.LongPollService;
import dev.rowcall.internal.consumer.ReceiptService;
import dev.rowcall.internal.http.Arguments.Body;
import dev.rowcall.internal.job.IdempotencyKeys;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.model.ClaimMode;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.model.Receipt;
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

/** The routes through which consumers claim jobs and report their outcomes. */
@RestController
final class ConsumerRoutes {
    private final JobSearch search;
    private final LongPollService consumers;
    private final ReceiptService receipts;
    private final PayloadCodec json;
    private final IdempotencyKeys keys;

    ConsumerRoutes(
            JobSearch search,
            LongPollService consumers,
            ReceiptService receipts,
            PayloadCodec json,
            IdempotencyKeys keys) {
        this.keys = keys;
        this.search = search;
        this.consumers = consumers;
        this.receipts = receipts;
        this.json = json;
    }

    @PostMapping("/queues/{queue}/claims")
    @RequiresScope(CONSUME)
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
        ConsumerRequest claim = new ConsumerRequest(
                queue,
                holder(caller, request).name(),
                min,
                max,
                visibility,
                ClaimMode.JOBS,
                poll::hasHungUp,
                poll.share()::resize);
        return poll.answer(
                consumers.claim(claim, poll.waitTime()),
                claimed -> new Claimed(claimed.stream()
                        .map(job -> ClaimedJobView.of(job, keys.of(job), caller))
                        .toList()));
    }

    @PostMapping("/jobs/{id}/complete")
    @RequiresScope(CONSUME)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void complete(Caller caller, JobId id, @Body CompleteRequest body, HttpServletRequest request) {
        String result = body.result() == null || "null".equals(body.result().rawValue())
                ? null
                : json.write("result", body.result()).json();
        withReceipt(
                caller,
                id,
                body.receipt(),
                receipt -> receipts.complete(holder(caller, request), List.of(receipt), result, true)
                        .isEmpty());
    }

    @PostMapping("/jobs/{id}/fail")
    @RequiresScope(CONSUME)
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
        withReceipt(caller, id, body.receipt(), receipt -> receipts.fail(holder(caller, request), receipt, report));
    }

    @PostMapping("/jobs/{id}/extend")
    @RequiresScope(CONSUME)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void extend(Caller caller, JobId id, @Body ExtendRequest body, HttpServletRequest request) {
        Duration visibility = JobValidator.visibility(body.visibility());
        withReceipt(
                caller,
                id,
                body.receipt(),
                receipt -> !receipts.changeVisibility(
                                holder(caller, request), Map.of(receipt, visibility), lease -> true)
                        .isEmpty());
    }

    @PostMapping("/jobs/{id}/release")
    @RequiresScope(CONSUME)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void release(Caller caller, JobId id, @Body ReleaseRequest body, HttpServletRequest request) {
        Duration delay = Duration.ZERO.equals(body.delay()) ? null : body.delay();
        withReceipt(
                caller,
                id,
                body.receipt(),
                receipt -> receipts.release(holder(caller, request), List.of(receipt), delay));
    }

    @PostMapping("/queues/{queue}/completions")
    @RequiresScope(CONSUME)
    Completed completeAll(
            Caller caller, @PathVariable String queue, @Body CompletionsRequest body, HttpServletRequest request) {
        Map<String, Receipt> parsed = new LinkedHashMap<>();
        body.receipts().forEach(text -> parsed.put(text, Receipt.parse(text)));
        boolean atomic = Boolean.TRUE.equals(body.atomic());
        Set<Receipt> stale = receipts.complete(
                new ReceiptService.Holder(holder(caller, request).name(), queue::equals),
                parsed.values(),
                null,
                atomic);
        parsed.values().retainAll(stale);
        if (atomic && !stale.isEmpty()) {
            ApiException conflict = new ApiException(
                    HttpStatus.CONFLICT,
                    "Some receipts are stale, so none was completed. Release the others, or let their visibility timeouts expire.");
            conflict.getBody().setProperty("stale", parsed.keySet());
            throw conflict;
        }
        return new Completed(List.copyOf(parsed.keySet()));
    }

    /** Applies a change that needs a receipt, and throws a 409 if the receipt no longer holds the job. */
    private void withReceipt(Caller caller, JobId id, String receiptText, Predicate<Receipt> change) {
        Receipt receipt = Receipt.parse(receiptText);
        boolean isForThisJob = receipt.id() == id.value();
        if (!isForThisJob || !change.test(receipt)) {
            Optional<JobSummary> job = isForThisJob ? id.lookUp(search, caller) : Optional.of(id.find(search, caller));
            throw new ApiException(
                    HttpStatus.CONFLICT,
                    "Job %s is %s, and this receipt no longer holds it: the receipt is stale, or its visibility timeout expired and the queue is at its global-concurrency. Stop working on the job."
                            .formatted(
                                    id.value(),
                                    job.map(JobSummary::state)
                                            .map(TextValues::stateName)
                                            .orElse("gone")));
        }
    }

    private static ReceiptService.Holder holder(Caller caller, HttpServletRequest request) {
        return new ReceiptService.Holder(caller.nameAt(request), caller::sees);
    }

    record ClaimRequest(
            @Nullable Integer max,
            @Nullable Integer min,
            @JsonProperty("wait") @Nullable Duration waitFor,
            @Nullable Duration visibility) {}

    record Claimed(List<ClaimedJobView> jobs) {}

    record ClaimedJobView(
            long id,
            String receipt,
            int attempt,
            RawValue payload,
            Map<String, String> headers,
            String idempotencyKey) {
        static ClaimedJobView of(ClaimedJob job, String idempotencyKey, Caller caller) {
            return new ClaimedJobView(
                    job.claim().id(),
                    Receipt.of(job.claim()).text(),
                    job.claim().attempt(),
                    new RawValue(job.payload()),
                    caller.masking().headers(PayloadCodec.readHeaders(job.headers())),
                    idempotencyKey);
        }
    }

    record CompleteRequest(String receipt, @Nullable RawValue result) {}

    record FailRequest(
            String receipt,
            @Nullable ReportedError error,
            @Nullable Duration retryIn,
            @Nullable Boolean permanent) {}

    record ReportedError(@Nullable String type, @Nullable String message) {
        /** Lets a request give a string in place of the object. */
        @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
        static ReportedError ofMessage(String message) {
            return new ReportedError(null, message);
        }
    }

    record ExtendRequest(String receipt, Duration visibility) {}

    record ReleaseRequest(String receipt, @Nullable Duration delay) {}

    record CompletionsRequest(
            List<String> receipts, @Nullable Boolean atomic) {}

    record Completed(List<String> stale) {}
}

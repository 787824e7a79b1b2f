package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.consumer.RedriveService;
import dev.rowcall.internal.model.RedriveTask;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Starts, lists and cancels the tasks that move messages out of a dead-letter queue. */
record MoveTaskActions(QueueDirectory directory, RedriveService moves) implements Action.Group {

    private static final int MOST_LISTED = 10;

    @Override
    public List<Action<?>> actions() {
        return List.of(
                new Action<>("StartMessageMoveTask", Request.class, this::start),
                new Action<>("ListMessageMoveTasks", Request.class, this::list),
                new Action<>("CancelMessageMoveTask", Request.class, this::cancel));
    }

    private Object start(SqsRequest call, Request request) {
        call.caller().require(ApiKey.Scope.ADMIN);
        SqsQueue source = queue(call, "SourceArn", request.sourceArn());
        QueueDirectory fresh = directory.refreshed();
        List<SqsQueue> origins = fresh.sourcesOf(source).toList();
        if (origins.isEmpty()) {
            throw SqsError.INVALID_PARAMETER.because("The source queue must be the dead-letter queue of another.");
        }
        SqsQueue destination = StringUtils.hasLength(request.destinationArn())
                ? queue(call, "DestinationArn", request.destinationArn())
                : null;
        if (destination == null) {
            if (!origins.stream().map(SqsQueue::name).allMatch(call.caller()::sees)) {
                throw SqsError.ACCESS_DENIED.because(
                        "The key '%s' is not for every queue whose dead letters go to %s. Give a DestinationArn, or use another key."
                                .formatted(call.caller().name(), source.name()));
            }
        } else if (destination.isFifo() != source.isFifo() || destination.name().equals(source.name())) {
            throw SqsError.INVALID_PARAMETER.because("The destination must be another queue of the source's type.");
        }
        Integer perSecond = request.maxNumberOfMessagesPerSecond();
        if (perSecond != null) {
            RequestRules.inRange("MaxNumberOfMessagesPerSecond", perSecond, 1, RedriveService.MOST_PER_SECOND);
        }
        String target = destination == null ? null : destination.name();
        List<String> allowed =
                fresh.all().map(SqsQueue::name).filter(call.caller()::sees).toList();
        RedriveTask move = call.audit()
                .of(
                        "move the jobs of %s to %s"
                                .formatted(source.name(), requireNonNullElse(target, "the queues that they came from")),
                        () -> moves.start(source.name(), target, perSecond, allowed),
                        started -> started.map(task -> "Started task " + task.id() + '.')
                                .orElse("Nothing was started, because a task is running."))
                .orElseThrow(() -> SqsError.INVALID_PARAMETER.because(
                        "There is already a task running for this source queue. Wait for it, or cancel it."));
        return Map.of("TaskHandle", Handles.of(move.source(), move.id()));
    }

    private Object list(SqsRequest call, Request request) {
        call.caller().require(ApiKey.Scope.READ);
        int limit = RequestRules.inRange("MaxResults", requireNonNullElse(request.maxResults(), 1), 1, MOST_LISTED);
        return Map.of(
                "Results",
                moves.latest(queue(call, "SourceArn", request.sourceArn()).name(), limit).stream()
                        .map(move -> new Task(
                                move.state() == RedriveTask.State.RUNNING ? Handles.of(move.source(), move.id()) : null,
                                move.state().name(),
                                call.arn(move.source()),
                                move.destination() == null ? null : call.maskedArn(move.destination()),
                                move.perSecond(),
                                move.moved(),
                                move.total(),
                                move.state() != RedriveTask.State.FAILED
                                        ? null
                                        : move.destination() == null
                                                ? "CouldNotDetermineMessageSource"
                                                : SqsError.NO_QUEUE.code,
                                move.startedAt().toEpochMilli()))
                        .toList());
    }

    private Object cancel(SqsRequest call, Request request) {
        call.caller().require(ApiKey.Scope.ADMIN);
        return Handles.read(RequestRules.required("TaskHandle", request.taskHandle()))
                .flatMap(handle -> directory
                        .find(call, handle.getKey())
                        .flatMap(source -> call.audit()
                                .of(
                                        "cancel the move task %s of %s".formatted(handle.getValue(), source.name()),
                                        () -> moves.cancel(source.name(), handle.getValue()),
                                        cancelled -> cancelled.isPresent()
                                                ? "done"
                                                : "Nothing was cancelled, because it is not running.")))
                .map(move -> Map.of("ApproximateNumberOfMessagesMoved", move.moved()))
                .orElseThrow(() -> SqsError.NOT_FOUND.because("No task with this handle is running."));
    }

    private SqsQueue queue(SqsRequest call, String member, @Nullable String arn) {
        return directory
                .find(call, SqsRequest.queueOfArn(member, arn))
                .orElseThrow(() -> SqsError.NOT_FOUND.because("The queue that " + member + " names does not exist."));
    }

    /** The members of all three actions. */
    record Request(
            @Nullable String sourceArn,
            @Nullable String destinationArn,
            @Nullable Integer maxNumberOfMessagesPerSecond,
            @Nullable Integer maxResults,
            @Nullable String taskHandle) {}

    record Task(
            @Nullable String taskHandle,
            String status,
            String sourceArn,
            @Nullable String destinationArn,
            @Nullable Integer maxNumberOfMessagesPerSecond,
            long approximateNumberOfMessagesMoved,
            long approximateNumberOfMessagesToMove,
            @Nullable String failureReason,
            long startedTimestamp) {}
}

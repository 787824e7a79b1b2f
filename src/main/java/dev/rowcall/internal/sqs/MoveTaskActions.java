package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.RedriveService;
import dev.rowcall.internal.model.RedriveTask;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** SQS's message move tasks, which redrive the messages of a dead-letter queue. */
record MoveTaskActions(QueueDirectory directory, RedriveService redrives) implements Action.Group {

    private static final int MAX_RESULTS = 10;

    @Override
    public List<Action<?>> actions() {
        return List.of(
                new Action<>("StartMessageMoveTask", Input.class, this::start),
                new Action<>("ListMessageMoveTasks", Input.class, this::list),
                new Action<>("CancelMessageMoveTask", Input.class, this::cancel));
    }

    private Object start(SqsRequest request, Input input) {
        request.caller().require(ApiKey.Scope.ADMIN);
        SqsQueue source = queue(request, "SourceArn", input.sourceArn());
        QueueDirectory fresh = directory.refreshed();
        List<SqsQueue> sourceQueues = fresh.sourcesOf(source).toList();
        if (sourceQueues.isEmpty()) {
            throw SqsError.INVALID_PARAMETER.because("The source queue must be the dead-letter queue of another.");
        }
        SqsQueue destination = StringUtils.hasLength(input.destinationArn())
                ? queue(request, "DestinationArn", input.destinationArn())
                : null;
        if (destination == null) {
            if (!sourceQueues.stream().map(SqsQueue::name).allMatch(request.caller()::sees)) {
                throw SqsError.ACCESS_DENIED.because(
                        "The key '%s' is not for every queue whose dead letters go to %s. Give a DestinationArn, or use another key."
                                .formatted(request.caller().name(), source.name()));
            }
        } else if (destination.isFifo() != source.isFifo() || destination.name().equals(source.name())) {
            throw SqsError.INVALID_PARAMETER.because("The destination must be another queue of the source's type.");
        }
        Integer perSecond = input.maxNumberOfMessagesPerSecond();
        if (perSecond != null) {
            RequestRules.inRange("MaxNumberOfMessagesPerSecond", perSecond, 1, RedriveService.MOST_PER_SECOND);
        }
        String target = destination == null ? null : destination.name();
        List<String> allowed =
                fresh.all().map(SqsQueue::name).filter(request.caller()::sees).toList();
        RedriveTask task = request.audit()
                .of(
                        "move the jobs of %s to %s"
                                .formatted(source.name(), requireNonNullElse(target, "the queues that they came from")),
                        () -> redrives.start(source.name(), target, perSecond, allowed),
                        started -> started.map(it -> "Started task " + it.id() + '.')
                                .orElse("Nothing was started, because a task is running."))
                .orElseThrow(() -> SqsError.INVALID_PARAMETER.because(
                        "There is already a task running for this source queue. Wait for it, or cancel it."));
        return Map.of("TaskHandle", Handles.of(task.source(), task.id()));
    }

    private Object list(SqsRequest request, Input input) {
        request.caller().require(ApiKey.Scope.READ);
        int limit = RequestRules.inRange("MaxResults", requireNonNullElse(input.maxResults(), 1), 1, MAX_RESULTS);
        return Map.of(
                "Results",
                redrives.latest(queue(request, "SourceArn", input.sourceArn()).name(), limit).stream()
                        .map(task -> new Task(
                                task.state() == RedriveTask.State.RUNNING ? Handles.of(task.source(), task.id()) : null,
                                task.state().name(),
                                request.arn(task.source()),
                                task.destination() == null ? null : request.maskedArn(task.destination()),
                                task.perSecond(),
                                task.moved(),
                                task.total(),
                                task.state() != RedriveTask.State.FAILED
                                        ? null
                                        : task.destination() == null
                                                ? "CouldNotDetermineMessageSource"
                                                : SqsError.NO_QUEUE.code,
                                task.startedAt().toEpochMilli()))
                        .toList());
    }

    private Object cancel(SqsRequest request, Input input) {
        request.caller().require(ApiKey.Scope.ADMIN);
        Map.Entry<String, String> handle = Handles.read(RequestRules.required("TaskHandle", input.taskHandle()))
                .filter(parts -> MessageIds.isUuid(parts.getValue()))
                .orElseThrow(() -> SqsError.INVALID_PARAMETER.because(
                        "TaskHandle is " + ValidationException.quote(input.taskHandle())
                                + "; pass the handle that StartMessageMoveTask or ListMessageMoveTasks returned."));
        return directory
                .find(request, handle.getKey())
                .flatMap(source -> request.audit()
                        .of(
                                "cancel the move task %s of %s".formatted(handle.getValue(), source.name()),
                                () -> redrives.cancel(source.name(), handle.getValue()),
                                cancelled -> cancelled.isPresent()
                                        ? "done"
                                        : "Nothing was cancelled, because it is not running."))
                .map(task -> Map.of("ApproximateNumberOfMessagesMoved", task.moved()))
                .orElseThrow(() -> SqsError.NOT_FOUND.because("No task with this handle is running."));
    }

    private SqsQueue queue(SqsRequest request, String member, @Nullable String arn) {
        return directory
                .find(request, SqsRequest.queueOfArn(member, arn))
                .orElseThrow(() -> SqsError.NOT_FOUND.because("The queue that " + member + " names does not exist."));
    }

    /** The request members of all three actions. */
    record Input(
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

package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.AuditLog;
import dev.rowcall.internal.http.Caller;
import dev.rowcall.internal.model.QueueChange;
import dev.rowcall.internal.queue.DefaultQueues;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes, finds, changes, purges and deletes queues. */
record QueueActions(QueueDirectory directory, DefaultQueues queues, QueueAttributes attributes)
        implements Action.Group {

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_-]+(\\.fifo)?");
    private static final Duration PURGE_GAP = Duration.ofSeconds(60);
    private static final int LARGEST_PAGE = 1000;

    /** As near as Rowcall comes to SQS's own, under which a message is received until it is four days old. */
    private static final QueueProperties DEFAULTS = QueueProperties.of(
            Map.of("maxAttempts", 1_000_000, "visibility", Duration.ofSeconds(30), "expireAfter", Duration.ofDays(4)));

    @Override
    public List<Action<?>> actions() {
        return List.of(
                new Action<>("CreateQueue", Request.class, this::create),
                new Action<>("DeleteQueue", Request.class, this::delete),
                new Action<>(
                        "GetQueueUrl",
                        Request.class,
                        (call, request) -> Map.of(
                                "QueueUrl",
                                call.url(directory
                                        .byName(call, RequestRules.required("QueueName", request.queueName()))
                                        .name()))),
                new Action<>("GetQueueAttributes", Request.class, this::get),
                new Action<>("SetQueueAttributes", Request.class, this::set),
                new Action<>("PurgeQueue", Request.class, this::purge),
                new Action<>("ListQueues", Request.class, this::list),
                new Action<>("ListDeadLetterSourceQueues", Request.class, this::listSources),
                new Action<>("AddPermission", Request.class, QueueActions::refusePermissions),
                new Action<>("RemovePermission", Request.class, QueueActions::refusePermissions));
    }

    /** Applications repeat it at every start, so for a queue that exists any key will do. */
    private Object create(SqsRequest call, Request request) {
        String name = RequestRules.required("QueueName", request.queueName());
        Map<String, String> given = requireNonNullElse(request.attributes(), Map.of());
        if (SqsQueue.isFifo(name) != Boolean.parseBoolean(given.get("FifoQueue"))) {
            throw SqsError.INVALID_PARAMETER.because(
                    "A queue's name ends in .fifo if its attribute FifoQueue is true, and only then.");
        }
        Map<String, String> checked = attributes.checked(call, name, given);
        if (directory.refreshed().find(call, name).isEmpty()) {
            if (!QueueNames.isValid(name) || !NAME.matcher(name).matches()) {
                throw SqsError.INVALID_PARAMETER.because(
                        "QueueName is " + ValidationException.quote(name)
                                + "; use 1 to 80 letters, digits, dashes and underscores, starting with a letter or digit, and for a FIFO queue end it in .fifo.");
            }
            call.caller().require(ApiKey.Scope.ADMIN);
            QueueChange change = attributes.change(call, name, checked);
            change.annotations().putAll(TagActions.annotations(Map.of(), requireNonNullElse(request.tags(), Map.of())));
            call.audit()
                    .run(
                            "create the queue " + name,
                            () -> call.caller().masking().change(() -> queues.create(name, DEFAULTS, change)));
        }
        // Also after making it, for another caller may have been first.
        SqsQueue queue = directory.byName(call, name);
        Map<String, String> actual = attributes.of(call, queue, Caller.ANYONE.masking());
        Map<String, String> shown = attributes.of(call, queue, call.caller().masking());
        checked.forEach((attribute, value) -> {
            if (!value.equals(actual.getOrDefault(attribute, "")) && !value.equals(shown.get(attribute))) {
                throw SqsError.QUEUE_EXISTS.because(
                        "A queue already exists with the same name and a different value for attribute " + attribute
                                + '.');
            }
        });
        return Map.of("QueueUrl", call.url(name));
    }

    private Object delete(SqsRequest call, Request request) {
        String queue =
                directory.byUrl(call, ApiKey.Scope.ADMIN, request.queueUrl()).name();
        call.audit().run("delete the queue " + queue, () -> queues.delete(queue));
        return Action.DONE;
    }

    /** For any key: producers and consumers ask too. */
    private Object get(SqsRequest call, Request request) {
        Map<String, String> asked = attributes.asked(
                call,
                directory.refreshed().byUrl(call, request.queueUrl()),
                requireNonNullElse(request.attributeNames(), List.of()));
        return asked.isEmpty() ? Action.DONE : Map.of("Attributes", asked);
    }

    private Object set(SqsRequest call, Request request) {
        SqsQueue queue = directory.byUrl(call, ApiKey.Scope.ADMIN, request.queueUrl());
        if (request.attributes() == null || request.attributes().isEmpty()) {
            throw RequestRules.missing("Attributes", SqsError.MISSING_PARAMETER);
        }
        Map<String, String> checked = attributes.checked(call, queue.name(), request.attributes());
        QueueChange change = attributes.change(call, queue.name(), checked);
        call.audit()
                .run(
                        AuditLog.change(queue.name(), checked, Set.of()),
                        () -> call.caller().masking().change(() -> queues.change(queue.name(), change)));
        return Action.DONE;
    }

    private Object purge(SqsRequest call, Request request) {
        SqsQueue queue = directory.byUrl(call, ApiKey.Scope.ADMIN, request.queueUrl());
        boolean purged = call.audit()
                .of(
                        "purge " + queue.name() + " of its unfinished jobs",
                        () -> queues.empty(queue.name(), PURGE_GAP),
                        done -> done ? "done" : "Nothing was deleted, because it was purged in the last minute.");
        if (!purged) {
            throw SqsError.PURGE_IN_PROGRESS.because(
                    "Only one PurgeQueue operation on " + queue.name() + " is allowed every 60 seconds.");
        }
        return Action.DONE;
    }

    private Object list(SqsRequest call, Request request) {
        call.caller().require(ApiKey.Scope.READ);
        String prefix = requireNonNullElse(request.queueNamePrefix(), "");
        return page(
                call,
                request,
                "QueueUrls",
                directory.all().filter(queue -> queue.name().startsWith(prefix)));
    }

    private Object listSources(SqsRequest call, Request request) {
        Map<String, Object> page = page(
                call,
                request,
                "queueUrls",
                directory.sourcesOf(directory.byUrl(call, ApiKey.Scope.READ, request.queueUrl())));
        page.putIfAbsent("queueUrls", List.of());
        return page;
    }

    /** The token is the last name of the page before. */
    private static Map<String, Object> page(SqsRequest call, Request request, String member, Stream<SqsQueue> found) {
        int size = RequestRules.inRange(
                "MaxResults", requireNonNullElse(request.maxResults(), LARGEST_PAGE), 1, LARGEST_PAGE);
        String after = requireNonNullElse(request.nextToken(), "");
        if (!after.isEmpty() && !QueueNames.isValid(after)) {
            throw SqsError.INVALID_PARAMETER.because(
                    "NextToken is " + ValidationException.quote(after) + "; pass the last page's as it came.");
        }
        List<String> names = found.map(SqsQueue::name)
                .filter(name -> name.compareTo(after) > 0 && call.caller().sees(name))
                .limit(size + 1L)
                .toList();
        Map<String, Object> page = new HashMap<>();
        if (!names.isEmpty()) {
            page.put(member, names.stream().limit(size).map(call::url).toList());
        }
        if (names.size() > size && request.maxResults() != null) {
            page.put("NextToken", names.get(size - 1));
        }
        return page;
    }

    private static Object refusePermissions(SqsRequest call, Request request) {
        throw SqsError.UNSUPPORTED.because(
                "Rowcall has no queue policies. Give each caller a key with scopes and queue patterns, under rowcall.http.keys.");
    }

    /** The members of all these actions. */
    record Request(
            @Nullable String queueName,
            @Nullable String queueUrl,
            @Nullable Map<String, String> attributes,
            @Nullable List<String> attributeNames,
            @JsonProperty("tags") @Nullable Map<String, String> tags,
            @Nullable String queueNamePrefix,
            @Nullable Integer maxResults,
            @Nullable String nextToken) {}
}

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

/** Creates, finds, changes, purges and deletes queues. */
record QueueActions(
        QueueDirectory directory, DefaultQueues queues, QueueAttributes attributes, Deduplication deduplication)
        implements Action.Group {

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_-]+(\\.fifo)?");
    private static final Duration PURGE_INTERVAL = Duration.ofSeconds(60);
    private static final int MAX_PAGE_SIZE = 1000;

    /** The closest match to SQS's defaults, under which a message is redelivered until it is four days old. */
    private static final QueueProperties DEFAULTS = QueueProperties.of(
            Map.of("maxAttempts", 1_000_000, "visibility", Duration.ofSeconds(30), "expireAfter", Duration.ofDays(4)));

    @Override
    public List<Action<?>> actions() {
        return List.of(
                new Action<>("CreateQueue", Input.class, this::create),
                new Action<>("DeleteQueue", Input.class, this::delete),
                new Action<>("GetQueueUrl", Input.class, this::getUrl),
                new Action<>("GetQueueAttributes", Input.class, this::getAttributes),
                new Action<>("SetQueueAttributes", Input.class, this::setAttributes),
                new Action<>("PurgeQueue", Input.class, this::purge),
                new Action<>("ListQueues", Input.class, this::list),
                new Action<>("ListDeadLetterSourceQueues", Input.class, this::listSources),
                new Action<>("AddPermission", Input.class, QueueActions::refusePermissions),
                new Action<>("RemovePermission", Input.class, QueueActions::refusePermissions));
    }

    /** Needs the admin scope only if the queue is new, because applications call CreateQueue at every start. */
    private Object create(SqsRequest request, Input input) {
        String name = RequestRules.required("QueueName", input.queueName());
        Map<String, String> given = requireNonNullElse(input.attributes(), Map.of());
        if (SqsQueue.isFifo(name) != Boolean.parseBoolean(given.get("FifoQueue"))) {
            throw SqsError.INVALID_PARAMETER.because(
                    "A queue's name ends in .fifo if its attribute FifoQueue is true, and only then.");
        }
        Map<String, String> validated = attributes.validate(request, name, given);
        if (directory.refreshed().find(request, name).isEmpty()) {
            if (!QueueNames.isValid(name) || !NAME.matcher(name).matches()) {
                throw SqsError.INVALID_PARAMETER.because(
                        "QueueName is " + ValidationException.quote(name)
                                + "; use 1 to 80 letters, digits, dashes and underscores, starting with a letter or digit, and for a FIFO queue end it in .fifo.");
            }
            request.caller().require(ApiKey.Scope.ADMIN);
            QueueChange change = attributes.toChange(request, name, validated);
            change.annotations().putAll(TagActions.annotations(Map.of(), requireNonNullElse(input.tags(), Map.of())));
            request.audit()
                    .run(
                            "create the queue " + name,
                            () -> request.caller().masking().change(() -> queues.create(name, DEFAULTS, change)));
        }
        // Compare the attributes of a new queue too, because another caller may have created it first.
        SqsQueue queue = directory.byName(request, name);
        Map<String, String> actual = attributes.of(request, queue, Caller.ANYONE.masking());
        Map<String, String> masked =
                attributes.of(request, queue, request.caller().masking());
        validated.forEach((attribute, value) -> {
            if (!value.equals(actual.getOrDefault(attribute, "")) && !value.equals(masked.get(attribute))) {
                throw SqsError.QUEUE_EXISTS.because(
                        "A queue already exists with the same name and a different value for attribute " + attribute
                                + '.');
            }
        });
        return Map.of("QueueUrl", request.url(name));
    }

    private Object delete(SqsRequest request, Input input) {
        String queue =
                directory.byUrl(request, ApiKey.Scope.ADMIN, input.queueUrl()).name();
        request.audit().run("delete the queue " + queue, () -> queues.delete(queue));
        return Action.EMPTY_RESPONSE;
    }

    private Object getUrl(SqsRequest request, Input input) {
        SqsQueue queue = directory.byName(request, RequestRules.required("QueueName", input.queueName()));
        return Map.of("QueueUrl", request.url(queue.name()));
    }

    /** Needs no scope, because producers and consumers read attributes too. */
    private Object getAttributes(SqsRequest request, Input input) {
        Map<String, String> selected = attributes.select(
                request,
                directory.refreshed().byUrl(request, input.queueUrl()),
                requireNonNullElse(input.attributeNames(), List.of()));
        return selected.isEmpty() ? Action.EMPTY_RESPONSE : Map.of("Attributes", selected);
    }

    private Object setAttributes(SqsRequest request, Input input) {
        SqsQueue queue = directory.byUrl(request, ApiKey.Scope.ADMIN, input.queueUrl());
        if (input.attributes() == null || input.attributes().isEmpty()) {
            throw RequestRules.missing("Attributes", SqsError.MISSING_PARAMETER);
        }
        Map<String, String> validated = attributes.validate(request, queue.name(), input.attributes());
        QueueChange change = attributes.toChange(request, queue.name(), validated);
        deduplication.noteChange(change);
        request.audit()
                .run(
                        AuditLog.change(queue.name(), validated, Set.of()),
                        () -> request.caller().masking().change(() -> queues.change(queue.name(), change)));
        return Action.EMPTY_RESPONSE;
    }

    private Object purge(SqsRequest request, Input input) {
        SqsQueue queue = directory.byUrl(request, ApiKey.Scope.ADMIN, input.queueUrl());
        boolean purged = request.audit()
                .of(
                        "purge " + queue.name() + " of its unfinished jobs",
                        () -> queues.empty(queue.name(), PURGE_INTERVAL),
                        done -> done ? "done" : "Nothing was deleted, because it was purged in the last minute.");
        if (!purged) {
            throw SqsError.PURGE_IN_PROGRESS.because(
                    "Only one PurgeQueue operation on " + queue.name() + " is allowed every 60 seconds.");
        }
        return Action.EMPTY_RESPONSE;
    }

    private Object list(SqsRequest request, Input input) {
        request.caller().require(ApiKey.Scope.READ);
        String prefix = requireNonNullElse(input.queueNamePrefix(), "");
        return page(
                request,
                input,
                "QueueUrls",
                directory.all().filter(queue -> queue.name().startsWith(prefix)));
    }

    private Object listSources(SqsRequest request, Input input) {
        Map<String, Object> page = page(
                request,
                input,
                "queueUrls",
                directory.sourcesOf(directory.byUrl(request, ApiKey.Scope.READ, input.queueUrl())));
        page.putIfAbsent("queueUrls", List.of());
        return page;
    }

    /** Pages with a keyset cursor: NextToken is the last name on the previous page. */
    private static Map<String, Object> page(SqsRequest request, Input input, String member, Stream<SqsQueue> found) {
        int size = RequestRules.inRange(
                "MaxResults", requireNonNullElse(input.maxResults(), MAX_PAGE_SIZE), 1, MAX_PAGE_SIZE);
        String after = requireNonNullElse(input.nextToken(), "");
        if (!after.isEmpty() && !QueueNames.isValid(after)) {
            throw SqsError.INVALID_PARAMETER.because(
                    "NextToken is " + ValidationException.quote(after) + "; pass the last page's as it came.");
        }
        List<String> names = found.map(SqsQueue::name)
                .filter(name -> name.compareTo(after) > 0 && request.caller().sees(name))
                .limit(size + 1L)
                .toList();
        Map<String, Object> page = new HashMap<>();
        if (!names.isEmpty()) {
            page.put(member, names.stream().limit(size).map(request::url).toList());
        }
        if (names.size() > size && input.maxResults() != null) {
            page.put("NextToken", names.get(size - 1));
        }
        return page;
    }

    private static Object refusePermissions(SqsRequest request, Input input) {
        throw SqsError.UNSUPPORTED.because(
                "Rowcall has no queue policies. Give each caller a key with scopes and queue patterns, under rowcall.http.keys.");
    }

    /** The request members of all these actions. */
    record Input(
            @Nullable String queueName,
            @Nullable String queueUrl,
            @Nullable Map<String, String> attributes,
            @Nullable List<String> attributeNames,
            @JsonProperty("tags") @Nullable Map<String, String> tags,
            @Nullable String queueNamePrefix,
            @Nullable Integer maxResults,
            @Nullable String nextToken) {}
}

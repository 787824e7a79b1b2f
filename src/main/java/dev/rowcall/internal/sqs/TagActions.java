package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.model.QueueChange;
import dev.rowcall.internal.queue.DefaultQueues;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps a queue's tags among its annotations. */
record TagActions(QueueDirectory directory, DefaultQueues queues) implements Action.Group {

    private static final String PREFIX = "tag:";
    private static final int MOST = 50;

    @Override
    public List<Action<?>> actions() {
        return List.of(
                new Action<>("TagQueue", Request.class, this::tag),
                new Action<>("UntagQueue", Request.class, this::untag),
                new Action<>("ListQueueTags", Request.class, this::list));
    }

    /** Checks the tags that are added to those that a queue has. */
    static Map<String, @Nullable String> annotations(Map<String, String> existing, Map<String, String> added) {
        if (Stream.concat(existing.keySet().stream(), added.keySet().stream())
                        .distinct()
                        .count()
                > MOST) {
            throw SqsError.INVALID_PARAMETER.because("A queue may have 50 tags.");
        }
        Map<String, @Nullable String> annotations = new HashMap<>();
        added.forEach((key, value) -> {
            if (key.isEmpty() || key.length() > 128 || value.length() > 256) {
                throw SqsError.INVALID_PARAMETER.because("The tag " + ValidationException.quote(key)
                        + " needs a key of 1 to 128 characters, and a value of up to 256.");
            }
            annotations.put(
                    PREFIX + RequestRules.text("A tag", key, SqsError.INVALID_PARAMETER),
                    RequestRules.text("A tag", value, SqsError.INVALID_PARAMETER));
        });
        return annotations;
    }

    private Object tag(SqsRequest call, Request request) {
        SqsQueue queue = directory.refreshed().byUrl(call, ApiKey.Scope.ADMIN, request.queueUrl());
        return annotate(call, "tag ", queue, annotations(tags(queue), RequestRules.required("Tags", request.tags())));
    }

    private Object untag(SqsRequest call, Request request) {
        SqsQueue queue = directory.refreshed().byUrl(call, ApiKey.Scope.ADMIN, request.queueUrl());
        Map<String, @Nullable String> removed = new HashMap<>();
        RequestRules.required("TagKeys", request.tagKeys()).stream()
                .filter(tags(queue)::containsKey)
                .forEach(key -> removed.put(PREFIX + key, null));
        return annotate(call, "untag ", queue, removed);
    }

    private Object list(SqsRequest call, Request request) {
        Map<String, String> tags = tags(directory.refreshed().byUrl(call, ApiKey.Scope.READ, request.queueUrl()));
        return tags.isEmpty() ? Action.DONE : Map.of("Tags", tags);
    }

    private Object annotate(SqsRequest call, String verb, SqsQueue queue, Map<String, @Nullable String> annotations) {
        List<String> keys = annotations.keySet().stream()
                .sorted()
                .map(key -> ValidationException.quote(key.substring(PREFIX.length())))
                .toList();
        QueueChange change = new QueueChange(QueueProperties.of(Map.of()), Set.of(), null, annotations);
        call.audit().run(verb + queue.name() + " with the keys " + keys, () -> queues.change(queue.name(), change));
        return Action.DONE;
    }

    private static Map<String, String> tags(SqsQueue queue) {
        return queue.row().annotations().entrySet().stream()
                .filter(annotation -> annotation.getKey().startsWith(PREFIX))
                .collect(Collectors.toMap(
                        annotation -> annotation.getKey().substring(PREFIX.length()), Map.Entry::getValue));
    }

    record Request(
            @Nullable String queueUrl,
            @Nullable Map<String, String> tags,
            @Nullable List<String> tagKeys) {}
}

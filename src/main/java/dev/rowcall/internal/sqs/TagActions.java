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

/** Stores a queue's tags as annotations. */
record TagActions(QueueDirectory directory, DefaultQueues queues) implements Action.Group {

    private static final String PREFIX = "tag:";
    private static final int MAX_TAGS = 50;

    @Override
    public List<Action<?>> actions() {
        return List.of(
                new Action<>("TagQueue", Input.class, this::tag),
                new Action<>("UntagQueue", Input.class, this::untag),
                new Action<>("ListQueueTags", Input.class, this::list));
    }

    /** Validates the added tags, counting the existing ones toward the limit, and converts them to annotations. */
    static Map<String, @Nullable String> annotations(Map<String, String> existing, Map<String, String> added) {
        if (Stream.concat(existing.keySet().stream(), added.keySet().stream())
                        .distinct()
                        .count()
                > MAX_TAGS) {
            throw SqsError.INVALID_PARAMETER.because("A queue may have 50 tags.");
        }
        Map<String, @Nullable String> annotations = new HashMap<>();
        added.forEach((key, value) -> {
            if (key.isEmpty() || key.length() > 128 || value.length() > 256) {
                throw SqsError.INVALID_PARAMETER.because("The tag " + ValidationException.quote(key)
                        + " needs a key of 1 to 128 characters, and a value of up to 256.");
            }
            annotations.put(
                    PREFIX + RequestRules.xmlText("A tag", key, SqsError.INVALID_PARAMETER),
                    RequestRules.xmlText("A tag", value, SqsError.INVALID_PARAMETER));
        });
        return annotations;
    }

    private Object tag(SqsRequest request, Input input) {
        SqsQueue queue = directory.refreshed().byUrl(request, ApiKey.Scope.ADMIN, input.queueUrl());
        return annotate(request, "tag ", queue, annotations(tags(queue), RequestRules.required("Tags", input.tags())));
    }

    private Object untag(SqsRequest request, Input input) {
        SqsQueue queue = directory.refreshed().byUrl(request, ApiKey.Scope.ADMIN, input.queueUrl());
        Map<String, @Nullable String> removed = new HashMap<>();
        RequestRules.required("TagKeys", input.tagKeys()).stream()
                .filter(tags(queue)::containsKey)
                .forEach(key -> removed.put(PREFIX + key, null));
        return annotate(request, "untag ", queue, removed);
    }

    private Object list(SqsRequest request, Input input) {
        Map<String, String> tags = tags(directory.refreshed().byUrl(request, ApiKey.Scope.READ, input.queueUrl()));
        return tags.isEmpty() ? Action.EMPTY_RESPONSE : Map.of("Tags", tags);
    }

    private Object annotate(
            SqsRequest request, String verb, SqsQueue queue, Map<String, @Nullable String> annotations) {
        List<String> keys = annotations.keySet().stream()
                .sorted()
                .map(key -> ValidationException.quote(key.substring(PREFIX.length())))
                .toList();
        QueueChange change = new QueueChange(QueueProperties.NONE, Set.of(), null, annotations);
        request.audit().run(verb + queue.name() + " with the keys " + keys, () -> queues.change(queue.name(), change));
        return Action.EMPTY_RESPONSE;
    }

    private static Map<String, String> tags(SqsQueue queue) {
        return queue.stored().annotations().entrySet().stream()
                .filter(annotation -> annotation.getKey().startsWith(PREFIX))
                .collect(Collectors.toMap(
                        annotation -> annotation.getKey().substring(PREFIX.length()), Map.Entry::getValue));
    }

    record Input(
            @Nullable String queueUrl,
            @Nullable Map<String, String> tags,
            @Nullable List<String> tagKeys) {}
}

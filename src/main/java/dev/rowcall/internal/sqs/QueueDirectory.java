package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.settings.QueueSettingsCache;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Finds the queue that a request names, for a caller who may use it.
 *
 * @param isFresh whether the queues have been read again for this request
 */
record QueueDirectory(QueueSettingsCache settings, boolean isFresh) {

    /** By the end of the URL's path alone, so that a bare name will do, and so will a URL from AWS. */
    SqsQueue byUrl(SqsRequest call, @Nullable String url) {
        String path = url == null ? call.request().getPathInfo() : url.strip();
        String trimmed =
                RequestRules.required("QueueUrl", path == null ? null : StringUtils.trimTrailingCharacter(path, '/'));
        return byName(call, trimmed.substring(trimmed.lastIndexOf('/') + 1));
    }

    SqsQueue byUrl(SqsRequest call, ApiKey.Scope scope, @Nullable String url) {
        call.caller().require(scope);
        return byUrl(call, url);
    }

    SqsQueue byName(SqsRequest call, String name) {
        return find(call, name)
                .orElseThrow(() -> SqsError.NO_QUEUE.because(
                        "The specified queue does not exist: " + ValidationException.quote(name) + '.'));
    }

    Optional<SqsQueue> find(SqsRequest call, String name) {
        if (!QueueNames.isValid(name)) {
            return Optional.empty();
        }
        call.caller().requireQueue(name);
        return known(name).or(() -> refreshed().known(name));
    }

    /** In order of name, whoever may see them. */
    Stream<SqsQueue> all() {
        return refreshed().settings.all().keySet().stream().sorted().flatMap(name -> known(name).stream());
    }

    Stream<SqsQueue> sourcesOf(SqsQueue deadLetterQueue) {
        return all().filter(queue -> queue.settings().deadLetterQueue().equals(deadLetterQueue.name()));
    }

    /** For an action that must see what another replica has changed a moment ago. */
    QueueDirectory refreshed() {
        if (!isFresh) {
            settings.refreshForRequest();
        }
        return new QueueDirectory(settings, true);
    }

    private Optional<SqsQueue> known(String name) {
        return settings.row(name).map(row -> new SqsQueue(row, settings.of(name)));
    }
}

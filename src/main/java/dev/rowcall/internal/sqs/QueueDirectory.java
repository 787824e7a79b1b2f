package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.settings.QueueSettingsCache;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Finds the queue that a request names, and checks that the caller may use it.
 *
 * @param isFresh whether the settings cache has already been refreshed for this request
 */
record QueueDirectory(QueueSettingsCache settings, boolean isFresh) {

    /** Reads only the last segment of the URL, so that a bare name or a URL from AWS works too. */
    SqsQueue byUrl(SqsRequest request, @Nullable String url) {
        HttpServletRequest http = request.http();
        String path =
                url != null ? url.strip() : RootFilter.isAtRoot(http) ? http.getServletPath() : http.getPathInfo();
        String trimmed =
                RequestRules.required("QueueUrl", path == null ? null : StringUtils.trimTrailingCharacter(path, '/'));
        return byName(request, trimmed.substring(trimmed.lastIndexOf('/') + 1));
    }

    SqsQueue byUrl(SqsRequest request, ApiKey.Scope scope, @Nullable String url) {
        request.caller().require(scope);
        return byUrl(request, url);
    }

    SqsQueue byName(SqsRequest request, String name) {
        return find(request, name)
                .orElseThrow(() -> SqsError.NO_QUEUE.because(
                        "The specified queue does not exist: " + ValidationException.quote(name) + '.'));
    }

    Optional<SqsQueue> find(SqsRequest request, String name) {
        if (!QueueNames.isValid(name)) {
            return Optional.empty();
        }
        request.caller().requireQueue(name);
        return cached(name).or(() -> refreshed().cached(name));
    }

    /** Returns all queues in order of name, including those that the caller may not see. */
    Stream<SqsQueue> all() {
        return refreshed().settings.all().keySet().stream().sorted().flatMap(name -> cached(name).stream());
    }

    Stream<SqsQueue> sourcesOf(SqsQueue deadLetterQueue) {
        return all().filter(queue -> queue.settings().deadLetterQueue().equals(deadLetterQueue.name()));
    }

    /** Refreshes the cache, for an action that must see what another replica has just changed. */
    QueueDirectory refreshed() {
        if (!isFresh) {
            settings.refreshForRequest();
        }
        return new QueueDirectory(settings, true);
    }

    private Optional<SqsQueue> cached(String name) {
        return settings.row(name).map(row -> new SqsQueue(row, settings.of(name)));
    }
}

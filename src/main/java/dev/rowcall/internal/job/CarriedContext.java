package dev.rowcall.internal.job;

import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.config.StorableText;
import dev.rowcall.internal.payload.PayloadCodec;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;

/**
 * Carries MDC values and the locale from a producer's thread to a handler's, in the job's headers. Micrometer's context
 * propagation cannot do this: its snapshots hold objects in memory, and have no stored form.
 */
public final class CarriedContext {
    public static final String MDC_PREFIX = "rowcall-mdc-";
    public static final String LOCALE = "rowcall-locale";

    /** A value may come from a request, and must never make an enqueue fail. */
    private static final int MAX_VALUE = 255;

    private final RowcallProperties.Context carried;

    CarriedContext(RowcallProperties properties) {
        this.carried = properties.context();
    }

    /** Adds this thread's context to the headers. */
    void captureInto(Map<String, String> headers) {
        for (String key : carried.mdc()) {
            String value = MDC.get(key);
            if (value != null) {
                headers.put(MDC_PREFIX + key, StorableText.sanitize(value, MAX_VALUE));
            }
        }
        LocaleContext context = carried.locale() ? LocaleContextHolder.getLocaleContext() : null;
        Locale locale = context == null ? null : context.getLocale();
        if (locale != null) {
            headers.put(LOCALE, StorableText.sanitize(locale.toLanguageTag(), MAX_VALUE));
        }
    }

    /** Whether a job with these headers, given as JSON, may carry a context. This is quicker than parsing them. */
    public static boolean mayBeIn(@Nullable String headers) {
        return headers != null && (headers.contains(MDC_PREFIX) || headers.contains(LOCALE));
    }

    /** Sets on this thread the values that all these jobs have in common, and returns what undoes that. */
    public static Runnable restore(List<@Nullable String> headersOfJobs) {
        Map<String, String> common = new HashMap<>(PayloadCodec.readHeaders(headersOfJobs.get(0)));
        headersOfJobs.stream()
                .skip(1)
                .forEach(other -> common.entrySet()
                        .retainAll(PayloadCodec.readHeaders(other).entrySet()));
        Map<String, String> mdcBefore = MDC.getCopyOfContextMap();
        LocaleContext localeBefore = LocaleContextHolder.getLocaleContext();
        common.forEach((name, value) -> {
            if (name.startsWith(MDC_PREFIX)) {
                MDC.put(name.substring(MDC_PREFIX.length()), value);
            } else if (name.equals(LOCALE)) {
                LocaleContextHolder.setLocale(Locale.forLanguageTag(value));
            }
        });
        return () -> {
            MDC.setContextMap(mdcBefore == null ? Map.of() : mdcBefore);
            LocaleContextHolder.setLocaleContext(localeBefore);
        };
    }
}

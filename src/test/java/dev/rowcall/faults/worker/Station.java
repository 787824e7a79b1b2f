package dev.rowcall.faults.worker;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The workload's queues: how each is worked, and its settings. */
public enum Station {
    PAYMENTS(Style.TRANSACTIONAL, 6, "events.topic=paid"),
    ACCOUNTS(Style.TRANSACTIONAL, 6),
    IMPORTS(Style.BATCH, 6),
    /** Gets the status events, the follow-ups and the ticks. */
    AUDIT(Style.BATCH, 20, "topics=paid"),
    MAILS(Style.COMPLETES_WITH, 6, "topics=" + Station.TOPIC),
    PARTNER(Style.PLAIN, 6, "topics=" + Station.TOPIC, "global-concurrency=" + Station.CAP),
    METERED(Style.PLAIN, 6, "rate=" + Station.PER_SECOND + "/s"),
    EXPORTS(Style.OVER_HTTP, 6, "visibility=2s", "global-concurrency=10"),
    ONCE(Style.PLAIN, 1),
    /** The only one that is purged. */
    SCRATCH(Style.TRANSACTIONAL, 6, "global-concurrency=" + Station.CAP),
    POISON(Style.PLAIN, 2),
    /** Its jobs have deadlines and a failure hook, and each order for it also publishes an application event. */
    CODES(Style.TRANSACTIONAL, 1);

    public static final String TOPIC = "news";
    public static final List<Station> SUBSCRIBERS = List.of(MAILS, PARTNER);
    public static final int CAP = 3;
    public static final int PER_SECOND = 40;

    private final Style style;
    private final int maxAttempts;
    private final List<String> settings;

    Station(Style style, int maxAttempts, String... settings) {
        this.style = style;
        this.maxAttempts = maxAttempts;
        this.settings = List.of(settings);
    }

    public static Station of(String queue) {
        return valueOf(queue.toUpperCase(Locale.ROOT));
    }

    public String queue() {
        return name().toLowerCase(Locale.ROOT);
    }

    public int maxAttempts() {
        return maxAttempts;
    }

    public boolean writesLedger() {
        return style != Style.PLAIN && style != Style.OVER_HTTP;
    }

    Style style() {
        return style;
    }

    Stream<String> properties() {
        return Stream.concat(settings.stream(), Stream.of("max-attempts=" + maxAttempts))
                .map(setting -> "rowcall.queues." + queue() + '.' + setting);
    }

    enum Style {
        TRANSACTIONAL,
        BATCH,
        PLAIN,
        COMPLETES_WITH,
        OVER_HTTP
    }
}

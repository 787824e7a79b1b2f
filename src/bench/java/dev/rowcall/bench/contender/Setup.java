package dev.rowcall.bench.contender;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a scenario asks of one process.
 *
 * @param beans the handler beans of Rowcall's application, or none for one that only produces
 * @param properties the Spring properties of that application that differ from the defaults, and a peer's settings
 * @param inserts whether db-scheduler's handler runs {@link #INSERT}
 */
public record Setup(List<Class<?>> beans, Map<String, String> properties, boolean inserts) {

    public static final String QUEUE = "bench";
    public static final String INSERT = "INSERT INTO effect (n) VALUES (?)";

    /** Rowcall's handlers at once, in the scenarios whose jobs write. */
    public static final int THREADS = 20;

    /** The pool of every contender on the JVM there. Rowcall lets transactional handlers have half of it. */
    public static final int POOL = 2 * THREADS;

    public static final Setup PRODUCER = new Setup(List.of(), Map.of(), false);
    public static final Setup EMPTY_JOBS = handledBy(EmptyHandler.class);

    /** Serves the HTTP API on loopback. */
    public static final Setup SERVER = PRODUCER.with("server.address", "127.0.0.1")
            .with("server.port", 0)
            .with("rowcall.http.enabled", true)
            .with("rowcall.http.keys.bench.secret", HttpConsumers.SECRET)
            .with("rowcall.http.keys.bench.scopes", "produce,consume");

    public static Setup handledBy(Class<?>... beans) {
        return new Setup(List.of(beans), Map.of(), false);
    }

    public Setup with(String property, Object value) {
        Map<String, String> more = new HashMap<>(properties);
        more.put(property, value.toString());
        return new Setup(beans, more, inserts);
    }

    /** One of a peer's settings. */
    int setting(String name) {
        return Integer.parseInt(properties.get(name));
    }

    public Setup withPool(int size) {
        return with("spring.datasource.hikari.maximum-pool-size", size);
    }

    public Setup inserting() {
        return new Setup(beans, properties, true);
    }
}

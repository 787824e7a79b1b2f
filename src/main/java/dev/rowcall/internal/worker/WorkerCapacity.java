package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.RowcallProperties;
import java.util.Objects;
import javax.sql.DataSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadata;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;

/**
 * How many handlers this process runs at once. A queue that has nothing running may start one more.
 *
 * @param transactional how many of the handlers may hold a connection of the application's pool for their whole run
 * @param connections the hard limit on such handlers, which includes those of queues that had nothing running
 */
record WorkerCapacity(int handlers, int transactional, int connections) {

    /** Hikari's default, for a pool that does not report its size. */
    private static final int DEFAULT_POOL_SIZE = 10;

    /** Keeps one connection free for requests and REQUIRES_NEW, unless the settings give handlers the whole pool. */
    static WorkerCapacity of(RowcallProperties.WorkerProperties settings, DataSource pool, BeanFactory beans) {
        int poolSize = beans.getBeanProvider(DataSourcePoolMetadataProvider.class).stream()
                .map(provider -> provider.getDataSourcePoolMetadata(pool))
                .filter(Objects::nonNull)
                .map(DataSourcePoolMetadata::getMax)
                .filter(max -> max != null && max > 0)
                .findFirst()
                .orElse(DEFAULT_POOL_SIZE);
        int transactional = requireNonNullElse(settings.transactionalConcurrency(), Math.max(1, poolSize / 2));
        return new WorkerCapacity(settings.concurrency(), transactional, Math.max(transactional, poolSize - 1));
    }
}

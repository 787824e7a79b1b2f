package dev.rowcall.autoconfigure;

import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.store.connection.PrivatePool;
import javax.sql.DataSource;

/**
 * The migrated database, and Rowcall's own connections to it. This bean needs no bean of the application but the DataSource, so
 * it can be made before the application's migrations.
 *
 * @param dedicated whether the application has marked the DataSource as the queue's own
 */
record QueueDatabase(RowcallProperties properties, DataSource dataSource, boolean dedicated, PrivatePool pool)
        implements AutoCloseable {

    @Override
    public void close() {
        pool.close();
    }
}

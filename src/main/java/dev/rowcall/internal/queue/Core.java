package dev.rowcall.internal.queue;

import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.settings.RowcallProperties;
import dev.rowcall.internal.store.Channel;
import dev.rowcall.internal.store.HostDatabase;
import dev.rowcall.internal.store.PrivatePool;
import dev.rowcall.internal.store.QueueRows;
import dev.rowcall.internal.wakeup.Loops;
import dev.rowcall.internal.wakeup.Signals;
import javax.sql.DataSource;
import tools.jackson.databind.json.JsonMapper;

/** What producers, workers and upkeep share in one process. Opening it touches no database. */
public record Core(
        RowcallProperties properties,
        HostDatabase host,
        PrivatePool pool,
        Loops loops,
        Signals signals,
        PayloadJson json,
        StoredSettings settings)
        implements AutoCloseable {

    public static Core open(RowcallProperties properties, DataSource dataSource, JsonMapper mapper) {
        PrivatePool pool = new PrivatePool(dataSource, properties);
        Loops loops = new Loops();
        return new Core(
                properties,
                new HostDatabase(dataSource, properties.schema()),
                pool,
                loops,
                new Signals(
                        new Channel(dataSource, pool, properties),
                        properties.notifications().enabled(),
                        loops),
                new PayloadJson(mapper, properties.maxPayload()),
                new StoredSettings(new QueueRows(pool), QueueSettings.of(properties.defaults())));
    }

    @Override
    public void close() {
        signals.close();
        pool.close();
    }
}

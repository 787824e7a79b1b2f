package dev.rowcall.internal.queue;

import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.settings.RowcallProperties;
import dev.rowcall.internal.store.Channel;
import dev.rowcall.internal.store.HostDatabase;
import dev.rowcall.internal.store.PrivatePool;
import dev.rowcall.internal.store.QueueRows;
import dev.rowcall.internal.store.Unblocker;
import dev.rowcall.internal.wakeup.Loops;
import dev.rowcall.internal.wakeup.Signals;
import javax.sql.DataSource;
import tools.jackson.databind.json.JsonMapper;

/** What producers, workers and upkeep share in one process. */
public record Core(
        RowcallProperties properties,
        HostDatabase host,
        PrivatePool pool,
        Loops loops,
        Signals signals,
        PayloadJson json,
        StoredSettings settings,
        Endings endings,
        Unblocking unblocking,
        Notebook notebook,
        Meters meters,
        Hooks hooks)
        implements AutoCloseable {

    /** {@code dedicated} says that the application has marked the DataSource as the queue's own. The caller closes the pool. */
    public static Core open(
            RowcallProperties properties,
            DataSource dataSource,
            boolean dedicated,
            PrivatePool pool,
            JsonMapper mapper,
            Hooks hooks) {
        Loops loops = new Loops();
        Signals signals = new Signals(
                new Channel(dataSource, pool, properties),
                properties.notifications().enabled(),
                loops);
        HostDatabase host = new HostDatabase(dataSource, dedicated, pool, properties.schema());
        PayloadJson json = new PayloadJson(mapper, properties.maxPayload());
        StoredSettings settings =
                new StoredSettings(new QueueRows(pool), QueueSettings.of(properties.defaults()), signals::lookAgain);
        return new Core(
                properties,
                host,
                pool,
                loops,
                signals,
                json,
                settings,
                new Endings(pool, loops),
                new Unblocking(new Unblocker(pool, settings::defaults), signals, loops),
                new Notebook(pool, host, json, loops),
                new Meters(hooks.meters()),
                hooks);
    }

    @Override
    public void close() {
        endings.close();
        notebook.close();
        unblocking.close();
        signals.close();
    }
}

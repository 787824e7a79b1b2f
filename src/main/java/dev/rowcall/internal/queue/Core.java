package dev.rowcall.internal.queue;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.job.CompletionWatcher;
import dev.rowcall.internal.monitoring.JobMeters;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.QueueStore;
import dev.rowcall.internal.store.UnblockStore;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.NotificationChannel;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.worker.ProgressService;
import javax.sql.DataSource;
import tools.jackson.databind.json.JsonMapper;

/** What producers, workers and upkeep share in one process. */
public record Core(
        RowcallProperties properties,
        HostDatabase host,
        PrivatePool pool,
        BackgroundThreads loops,
        Notifier signals,
        PayloadCodec json,
        QueueSettingsCache settings,
        CompletionWatcher endings,
        Unblocker unblocking,
        ProgressService notebook,
        JobMeters meters,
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
        BackgroundThreads loops = new BackgroundThreads();
        Notifier signals = new Notifier(
                new NotificationChannel(dataSource, pool, properties),
                properties.notifications().enabled(),
                loops);
        HostDatabase host = new HostDatabase(dataSource, dedicated, pool, properties.schema());
        PayloadCodec json = new PayloadCodec(mapper, properties.maxPayload());
        QueueSettingsCache settings = new QueueSettingsCache(
                new QueueStore(pool), QueueSettings.of(properties.defaults()), signals::lookAgain);
        return new Core(
                properties,
                host,
                pool,
                loops,
                signals,
                json,
                settings,
                new CompletionWatcher(pool, loops),
                new Unblocker(new UnblockStore(pool, settings::defaults), signals, loops),
                new ProgressService(pool, host, json, loops),
                new JobMeters(hooks.meters()),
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

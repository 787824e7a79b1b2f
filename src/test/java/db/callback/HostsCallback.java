package db.callback;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.flywaydb.core.api.callback.BaseCallback;
import org.flywaydb.core.api.callback.Context;
import org.flywaydb.core.api.callback.Event;
import org.springframework.util.function.ThrowingSupplier;

/** Every Flyway finds it by its package. It notes the databases that it has run for. */
public class HostsCallback extends BaseCallback {
    public static final Set<String> DATABASES = ConcurrentHashMap.newKeySet();

    @Override
    public boolean supports(Event event, Context context) {
        return event == Event.AFTER_MIGRATE;
    }

    @Override
    public void handle(Event event, Context context) {
        DATABASES.add(ThrowingSupplier.of(context.getConnection()::getCatalog).get());
    }
}

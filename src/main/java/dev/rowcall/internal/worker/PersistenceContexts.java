package dev.rowcall.internal.worker;

import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The JPA state of this thread's transaction. It is reached by reflection, because JPA is optional. */
final class PersistenceContexts {

    private PersistenceContexts() {}

    /**
     * Clears what has been flushed, so that the next job gets no entity as this job has read it. Returns false instead if
     * the commit still needs the entities, as an optimistic lock or an audit does, or if the provider does not tell.
     */
    static boolean clear() {
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            Object entities = call(resource, "getEntityManager");
            if (entities != null) {
                Object actions = call(call(entities, "getDelegate"), "getActionQueue");
                if (!Boolean.FALSE.equals(call(actions, "hasBeforeTransactionActions"))) {
                    return false;
                }
                call(entities, "clear");
            }
        }
        return true;
    }

    /** Null if there is no target, or it has no such method. */
    private static @Nullable Object call(@Nullable Object target, String name) {
        Method method = target == null ? null : ReflectionUtils.findMethod(target.getClass(), name);
        return method == null
                ? null
                : ReflectionUtils.invokeMethod(ClassUtils.getPubliclyAccessibleMethodIfPossible(method, null), target);
    }
}

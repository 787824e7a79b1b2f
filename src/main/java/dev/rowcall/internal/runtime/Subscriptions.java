package dev.rowcall.internal.runtime;

import jakarta.annotation.PreDestroy;
import java.util.List;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Subscribes the background beans to notifications, until their context closes. */
public final class Subscriptions implements SmartInitializingSingleton {

    private final Notifier notifier;
    private final List<Notifier.Subscriber> subscribers;

    Subscriptions(Notifier notifier, List<Notifier.Subscriber> subscribers) {
        this.notifier = notifier;
        this.subscribers = subscribers;
    }

    /** Subscribes last, because a notification may cause a claim, which must not precede the first heartbeat. */
    @Override
    public void afterSingletonsInstantiated() {
        subscribers.forEach(notifier::subscribe);
    }

    @PreDestroy
    void stop() {
        notifier.unsubscribe(subscribers);
    }
}

package dev.rowcall.internal.store.connection;

import org.springframework.aop.framework.AopProxyUtils;

/** Looks behind Spring's proxies. */
public final class Proxies {
    private Proxies() {}

    /** The object behind all the bean's proxies. Spring's own {@code ultimateSingletonTarget} is missing in Boot 4.0. */
    public static Object targetOf(Object bean) {
        Object target = AopProxyUtils.getSingletonTarget(bean);
        return target == null ? bean : targetOf(target);
    }
}

package dev.rowcall.autoconfigure;

import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Reads {@code rowcall.enabled} as the other properties are read, so that no and off count. */
final class EnabledSwitch {
    private EnabledSwitch() {}

    static final class On implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            try {
                return !Boolean.FALSE.equals(Binder.get(context.getEnvironment())
                        .bind("rowcall.enabled", Boolean.class)
                        .orElse(true));
            } catch (BindException e) {
                // A Rowcall that runs reports the value, together with any other problem.
                return true;
            }
        }
    }

    static final class Off implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return !new On().matches(context, metadata);
        }
    }
}

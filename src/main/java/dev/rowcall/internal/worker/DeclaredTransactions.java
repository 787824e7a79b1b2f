package dev.rowcall.internal.worker;

import dev.rowcall.internal.store.connection.HostDatabase;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.TransactionManagementConfigurer;
import org.springframework.transaction.interceptor.DefaultTransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.util.ClassUtils;

/** Reads a handler's {@code @Transactional} and picks its manager, with the same code as Spring's interceptor. */
final class DeclaredTransactions extends TransactionAspectSupport {

    private static final Set<Integer> JOINING_PROPAGATIONS = Set.of(
            TransactionDefinition.PROPAGATION_REQUIRED,
            TransactionDefinition.PROPAGATION_MANDATORY,
            TransactionDefinition.PROPAGATION_SUPPORTS);

    private final ListableBeanFactory beans;
    private final HostDatabase host;
    private final TransactionAttributeSource attributes;

    DeclaredTransactions(ListableBeanFactory beans, HostDatabase host) {
        this.beans = beans;
        this.host = host;
        this.attributes = beans.getBeanProvider(TransactionAttributeSource.class)
                .getIfUnique(() -> new AnnotationTransactionAttributeSource(false));
        setBeanFactory(beans);
        beans.getBeanProvider(TransactionManagementConfigurer.class)
                .ifUnique(configurer -> setTransactionManager(configurer.annotationDrivenTransactionManager()));
    }

    /** Returns the method's declared transaction, if any. Reports whatever would break the exactly-once promise. */
    Optional<HandlerTransaction> declaredBy(Class<?> target, Method method, Consumer<String> problems) {
        TransactionAttribute declared = attributes.getTransactionAttribute(method, target);
        if (declared == null) {
            return Optional.empty();
        }
        if (declared.isReadOnly()) {
            problems.accept("has a read-only @Transactional, in which its job cannot be completed. Remove readOnly.");
        }
        if (!JOINING_PROPAGATIONS.contains(declared.getPropagationBehavior())) {
            problems.accept(
                    "has @Transactional with propagation %s, so its writes would not share the fate of its job. Use REQUIRED."
                            .formatted(Arrays.stream(Propagation.values())
                                    .filter(p -> p.value() == declared.getPropagationBehavior())
                                    .findAny()
                                    .orElseThrow()));
        }
        try {
            if (determineTransactionManager(declared, target) instanceof PlatformTransactionManager manager
                    && host.isManagedBy(manager)) {
                DefaultTransactionAttribute definition = new DefaultTransactionAttribute(declared);
                definition.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRED);
                definition.setName(ClassUtils.getQualifiedMethodName(method, target));
                return Optional.of(new HandlerTransaction(manager, definition, host));
            }
            problems.accept(
                    "is @Transactional with a transaction manager that does not manage Rowcall's DataSource, so its writes cannot"
                            + " commit with its job. Name a manager that does, or move the annotation to a service that the handler calls.");
        } catch (BeansException e) {
            problems.accept("is @Transactional, but its transaction manager cannot be found: " + e.getMessage());
        }
        return Optional.empty();
    }

    /** The transaction for {@code completeWith}. It prefers the application's manager, so that JPA takes part. */
    HandlerTransaction forCompleteWith() {
        ObjectProvider<PlatformTransactionManager> managers = beans.getBeanProvider(PlatformTransactionManager.class);
        PlatformTransactionManager manager = Stream.concat(
                        Stream.ofNullable(managers.getIfUnique()), managers.orderedStream())
                .filter(host::isManagedBy)
                .findFirst()
                .orElseGet(host::transactions);
        return new HandlerTransaction(manager, TransactionDefinition.withDefaults(), host);
    }
}

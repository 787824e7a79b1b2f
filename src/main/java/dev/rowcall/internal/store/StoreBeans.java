package dev.rowcall.internal.store;

import dev.rowcall.internal.store.connection.NotificationChannel;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import org.springframework.context.annotation.Import;
import org.springframework.transaction.annotation.EnableTransactionManagement;

/** The stores, and the transaction manager for their statements. */
@EnableTransactionManagement(proxyTargetClass = true)
@Import({
    RowcallTransactions.class,
    NotificationChannel.class,
    EnqueueStore.class,
    JobStore.class,
    RelativesStore.class,
    PreviewStore.class,
    FormStore.class,
    ClaimStore.class,
    FifoBatchClaim.class,
    LimitStore.class,
    TenantLimitStore.class,
    DueTimeStore.class,
    OutcomeStore.class,
    TransactionalCompleter.class,
    RefusedJobStore.class,
    ProgressStore.class,
    StepStore.class,
    ParentStore.class,
    ReceiptStore.class,
    RedriveStore.class,
    WorkerStore.class,
    LostTransactions.class,
    UnblockStore.class,
    QueueStore.class,
    ScheduleStore.class,
    TickStore.class,
    BacklogStore.class,
    DeadlineStore.class,
    HistoryStore.class,
    FailedJobStore.class,
    OrphanStore.class,
    FullDiskDeletions.class,
    DepthStore.class,
    ActivityStore.class,
    SearchStore.class,
    InstallationStore.class,
    TestKitStore.class
})
public final class StoreBeans {}

package dev.rowcall.internal.consumer;

import dev.rowcall.internal.config.RowcallProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** The beans that serve consumers. */
@Import({
    LongPollService.class,
    LongPollClaimer.class,
    ReceiptService.class,
    ConsumerAttempts.class,
    RedriveService.class
})
public final class ConsumerBeans {

    @Bean
    ByteBudget byteBudget(RowcallProperties properties) {
        return new ByteBudget(properties.http().maxInFlight());
    }
}

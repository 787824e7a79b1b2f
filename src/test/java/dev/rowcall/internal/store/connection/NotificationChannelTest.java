package dev.rowcall.internal.store.connection;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.DatabaseTest;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.postgresql.core.BaseConnection;
import org.springframework.beans.DirectFieldAccessor;

class NotificationChannelTest extends DatabaseTest {

    @Test
    void theDriverStillHasTheFieldThatEndsItsWaitAfterANotification() throws SQLException {
        try (Connection connection = db.connect()) {
            DirectFieldAccessor driver = new DirectFieldAccessor(
                    connection.unwrap(BaseConnection.class).getQueryExecutor());

            assertThat(driver.getPropertyType(NotificationChannel.NEXT_WAIT)).isEqualTo(long.class);
            assertThat(driver.isWritableProperty(NotificationChannel.NEXT_WAIT)).isTrue();
        }
    }
}

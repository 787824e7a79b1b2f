package dev.rowcall.internal.store.connection;

import org.postgresql.core.BaseConnection;
import org.springframework.beans.DirectFieldAccessor;
import java.sql.Connection;
import java.sql.SQLException;
import dev.rowcall.fixture.DatabaseTest;
import org.junit.jupiter.api.Test;
import static org.assertj.core.api.Assertions.assertThat;
class NotificationChannelTest extends DatabaseTest {

    @Test
    void theDriverStillHasTheFieldThatEndsItsWaitAfterANotification() throws SQLException {
        try (Connection connection = db.connect()) {
            DirectFieldAccessor driver = new DirectFieldAccessor(connection.unwrap(BaseConnection.class).getQueryExecutor());

            assertThat(driver.getPropertyType(NotificationChannel.NEXT_WAIT)).isEqualTo(long.class);
            assertThat(driver.isWritableProperty(NotificationChannel.NEXT_WAIT)).isTrue();
        }
    }
}

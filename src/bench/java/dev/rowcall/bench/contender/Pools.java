package dev.rowcall.bench.contender;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.SQLException;

/** Connection pools that are ready before the clock starts. */
public final class Pools {

    private Pools() {}

    static HikariDataSource open(String url) {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(url);
        config.setMaximumPoolSize(Setup.POOL);
        return new HikariDataSource(config);
    }

    /** Hikari connects in the background, and the first second of a turn would run on half a pool. */
    public static void awaitFull(HikariDataSource pool) throws SQLException, InterruptedException {
        pool.getConnection().close();
        while (pool.getHikariPoolMXBean().getTotalConnections() < pool.getMaximumPoolSize()) {
            Thread.sleep(10);
        }
    }
}

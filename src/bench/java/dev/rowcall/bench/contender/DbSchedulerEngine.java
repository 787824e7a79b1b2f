package dev.rowcall.bench.contender;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.serializer.Serializer;
import com.github.kagkarlsson.scheduler.task.helper.OneTimeTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import com.zaxxer.hikari.HikariDataSource;
import java.time.Duration;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.databind.json.JsonMapper;

/**
 * db-scheduler with lock-and-fetch, as in the benchmark of its own docs.
 * It polls every second, like Rowcall, and reads JSON in place of its default, Java serialization. It keeps no history.
 */
public final class DbSchedulerEngine implements Engine {

    /** Without the index on priority, which is off here and would only slow its writes. */
    private static final String TABLE = """
            CREATE TABLE scheduled_tasks (
                task_name text NOT NULL, task_instance text NOT NULL, task_data bytea, execution_time timestamptz NOT NULL,
                picked boolean NOT NULL, picked_by text, last_success timestamptz, last_failure timestamptz,
                consecutive_failures integer, last_heartbeat timestamptz, version bigint NOT NULL, priority smallint,
                PRIMARY KEY (task_name, task_instance));
            CREATE INDEX ON scheduled_tasks (execution_time);
            CREATE INDEX ON scheduled_tasks (last_heartbeat)
            """;

    private final HikariDataSource pool;
    private final Scheduler scheduler;

    public DbSchedulerEngine(String url, Setup setup) {
        pool = Pools.open(url);
        JdbcTemplate jdbc = new JdbcTemplate(pool);
        jdbc.execute(TABLE);
        OneTimeTask<Payload> task = Tasks.oneTime(Setup.QUEUE, Payload.class).execute((job, context) -> {
            Tally.started(job.getData());
            if (setup.inserts()) {
                jdbc.update(Setup.INSERT, job.getData().n());
            }
        });
        scheduler = Scheduler.create(pool, task)
                .threads(setup.setting("threads"))
                .pollUsingLockAndFetch(setup.setting("lower"), setup.setting("upper"))
                .pollingInterval(Duration.ofSeconds(1))
                .serializer(new Json())
                .build();
    }

    @Override
    public void work() throws Exception {
        Pools.awaitFull(pool);
        scheduler.start();
    }

    @Override
    public void close() {
        scheduler.stop();
        pool.close();
    }

    /** Its own JacksonSerializer needs Jackson 2. */
    private static final class Json implements Serializer {

        @Override
        public byte[] serialize(Object data) {
            return JsonMapper.shared().writeValueAsBytes(data);
        }

        @Override
        public <T> T deserialize(Class<T> type, byte[] data) {
            return JsonMapper.shared().readValue(data, type);
        }
    }
}

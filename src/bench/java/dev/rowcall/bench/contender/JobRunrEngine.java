package dev.rowcall.bench.contender;

import static org.jobrunr.server.BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration;

import com.zaxxer.hikari.HikariDataSource;
import java.util.List;
import org.jobrunr.configuration.JobRunr;
import org.jobrunr.configuration.JobRunrConfiguration.JobRunrConfigurationResult;
import org.jobrunr.jobs.lambdas.JobRequest;
import org.jobrunr.jobs.lambdas.JobRequestHandler;
import org.jobrunr.storage.sql.common.SqlStorageProviderFactory;
import org.jobrunr.utils.mapper.jackson3.Jackson3JsonMapper;

/**
 * JobRunr with job requests, which spare it the analysis of lambdas, and its shortest poll interval, 5 seconds. Its
 * usage report and update check belong to the dashboard, which stays off. Like Rowcall, it keeps finished jobs.
 */
public final class JobRunrEngine implements Engine {

    private final HikariDataSource pool;
    private final JobRunrConfigurationResult jobRunr;

    public JobRunrEngine(String url, Setup setup) {
        pool = Pools.open(url);
        jobRunr = JobRunr.configure()
                .useJsonMapper(new Jackson3JsonMapper())
                .useStorageProvider(SqlStorageProviderFactory.using(pool))
                .useBackgroundJobServer(
                        usingStandardBackgroundJobServerConfiguration()
                                .andWorkerCount(setup.setting("workers"))
                                .andPollIntervalInSeconds(5),
                        false)
                .initialize();
    }

    @Override
    public void work() throws Exception {
        Pools.awaitFull(pool);
        jobRunr.getBackgroundJobServer().start();
    }

    @Override
    public void enqueueAll(List<Payload> jobs) {
        jobRunr.getJobRequestScheduler().enqueue(jobs.stream().map(job -> new Request(job.n(), job.due())));
    }

    @Override
    public void close() {
        JobRunr.destroy();
        pool.close();
    }

    public record Request(int n, long due) implements JobRequest {
        @Override
        public Class<Handler> getJobRequestHandler() {
            return Handler.class;
        }
    }

    public static final class Handler implements JobRequestHandler<Request> {
        @Override
        public void run(Request job) {
            Tally.started(new Payload(job.n(), job.due()));
        }
    }
}

package com.example.orders;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.postgresql.ds.PGSimpleDataSource;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.jdbc.core.JdbcTemplate;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.postgresql.PostgreSQLContainer;

/** A database for one test context: on the server at TEST_DATABASE_URL, else in Docker, else on an embedded one. */
class TestDatabase implements JdbcConnectionDetails, AutoCloseable {

    private final String name = "orders_" + UUID.randomUUID().toString().replace("-", "");
    private final PGSimpleDataSource server = new PGSimpleDataSource();
    private @Nullable AutoCloseable startedHere;

    TestDatabase() throws IOException {
        String url = System.getenv("TEST_DATABASE_URL");
        if (url != null && !url.isBlank()) {
            server.setUrl(url);
        } else if (DockerClientFactory.instance().isDockerAvailable()) {
            PostgreSQLContainer container = new PostgreSQLContainer("postgres:17-alpine");
            container.start();
            startedHere = container;
            server.setUrl(container.getJdbcUrl());
            server.setUser(container.getUsername());
            server.setPassword(container.getPassword());
        } else {
            // Its own shutdown hook would stop the server before Spring has closed the application.
            EmbeddedPostgres embedded =
                    EmbeddedPostgres.builder().setRegisterShutdownHook(false).start();
            startedHere = embedded;
            server.setUrl(embedded.getJdbcUrl("postgres", "postgres"));
        }
        new JdbcTemplate(server).execute("CREATE DATABASE " + name);
    }

    @Override
    public String getJdbcUrl() {
        PGSimpleDataSource database = new PGSimpleDataSource();
        database.setUrl(server.getUrl());
        database.setDatabaseName(name);
        return database.getUrl();
    }

    @Override
    public @Nullable String getUsername() {
        return server.getUser();
    }

    @Override
    public @Nullable String getPassword() {
        return server.getPassword();
    }

    @Override
    public void close() throws Exception {
        new JdbcTemplate(server).execute("DROP DATABASE " + name + " WITH (FORCE)");
        if (startedHere != null) {
            startedHere.close();
        }
    }
}

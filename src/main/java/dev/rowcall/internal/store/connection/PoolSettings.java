package dev.rowcall.internal.store.connection;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariConfigMXBean;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import com.zaxxer.hikari.util.PropertyElf;
import com.zaxxer.hikari.util.UtilityElf;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.ds.common.BaseDataSource;
import org.springframework.aop.framework.Advised;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.jdbc.datasource.AbstractDriverBasedDataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.ThrowingSupplier;

/**
 * The host pool's current connection settings. Only HikariCP is sure to be on the class path, so other pools are read
 * by reflection.
 *
 * @param user only the user's name, which is cheap to read
 * @param login called once for each connection, since it may generate a token
 * @param source what the pool opens its connections with, if that is not a URL
 * @param lifetime zero for none
 */
public record PoolSettings(
        Kind kind,
        @Nullable String url,
        @Nullable String driver,
        Properties properties,
        @Nullable String user,
        Supplier<Credentials> login,
        @Nullable Supplier<DataSource> source,
        List<String> initSql,
        Duration loginTimeout,
        Duration lifetime) {

    /** HikariCP's defaults, for a DataSource that has no such settings. */
    private static final Duration DEFAULT_LOGIN_TIMEOUT = Duration.ofSeconds(30);

    private static final Duration DEFAULT_LIFETIME = Duration.ofMinutes(30);

    private static final List<Class<?>> TOMCAT = present("org.apache.tomcat.jdbc.pool.PoolConfiguration");
    private static final List<Class<?>> DBCP = present(
            "org.apache.commons.dbcp2.BasicDataSourceMXBean", "org.apache.tomcat.dbcp.dbcp2.BasicDataSourceMXBean");

    public enum Kind {
        /** A pool whose settings are enough to connect beside it. */
        KNOWN_POOL,
        /** A DataSource that opens a new connection for each call. */
        NO_POOL,
        /** A DataSource that may be a pool, so connections have to be borrowed from it. */
        UNKNOWN
    }

    static PoolSettings of(DataSource dataSource) {
        HikariDataSource hikari =
                DataSourceUnwrapper.unwrap(dataSource, HikariConfigMXBean.class, HikariDataSource.class);
        if (hikari != null) {
            return ofHikari(hikari);
        }
        return find(dataSource, TOMCAT)
                .map(PoolSettings::ofTomcat)
                .or(() -> find(dataSource, DBCP).map(PoolSettings::ofDbcp))
                .orElseGet(() -> ofOther(innermost(dataSource)));
    }

    /** Connections that were opened under another account are out of date. */
    String account() {
        return url + " as " + Objects.toString(user, properties.getProperty("user"));
    }

    private static PoolSettings ofHikari(HikariDataSource pool) {
        Supplier<DataSource> source = null;
        if (pool.getDataSource() != null) {
            source = pool::getDataSource;
        } else if (pool.getDataSourceClassName() != null) {
            source = () -> {
                DataSource made = UtilityElf.createInstance(pool.getDataSourceClassName(), DataSource.class);
                PropertyElf.setTargetFromProperties(made, pool.getDataSourceProperties());
                return made;
            };
        }
        return new PoolSettings(
                source == null && pool.getJdbcUrl() == null ? Kind.UNKNOWN : Kind.KNOWN_POOL,
                source == null ? pool.getJdbcUrl() : null,
                pool.getDriverClassName(),
                pool.getDataSourceProperties(),
                pool.getUsername(),
                () -> loginOf(pool),
                source,
                Stream.ofNullable(pool.getConnectionInitSql()).toList(),
                timeout(pool.getConnectionTimeout()),
                Duration.ofMillis(pool.getMaxLifetime()));
    }

    /** Chooses the credentials as HikariCP does, since a subclass may override any getter to generate a token. */
    private static Credentials loginOf(HikariDataSource pool) {
        if (pool.getCredentialsProvider() != null) {
            return pool.getCredentialsProvider().getCredentials();
        }
        return Boolean.getBoolean("com.zaxxer.hikari.legacy.supportUserPassDataSourceOverride")
                ? Credentials.of(pool.getUsername(), pool.getPassword())
                : pool.getCredentials();
    }

    private static PoolSettings ofTomcat(Object dataSource) {
        // The DataSource's own getPassword returns a placeholder sentence.
        Object pool = get(dataSource, Object.class, "getPoolProperties").orElse(dataSource);
        Optional<DataSource> source = get(pool, DataSource.class, "getDataSource");
        String url = source.isPresent() ? null : text(pool, "getUrl");
        return new PoolSettings(
                source.isEmpty() && url == null ? Kind.UNKNOWN : Kind.KNOWN_POOL,
                url,
                text(pool, "getDriverClassName"),
                get(pool, Properties.class, "getDbProperties").orElseGet(Properties::new),
                text(pool, "getUsername"),
                () -> Credentials.of(text(pool, "getUsername"), text(pool, "getPassword")),
                source.isPresent() ? source::get : null,
                Stream.ofNullable(text(pool, "getInitSQL")).toList(),
                timeout(get(pool, Integer.class, "getMaxWait").orElse(0)),
                Duration.ofMillis(Math.max(0, get(pool, Long.class, "getMaxAge").orElse(0L))));
    }

    private static PoolSettings ofDbcp(Object pool) {
        Method factory = ReflectionUtils.findMethod(pool.getClass(), "createConnectionFactory");
        boolean hasCustomFactory = text(pool, "getConnectionFactoryClassName") != null
                || factory == null
                || !factory.getDeclaringClass().getName().startsWith("org.apache.");
        return new PoolSettings(
                hasCustomFactory ? Kind.UNKNOWN : Kind.KNOWN_POOL,
                text(pool, "getUrl"),
                text(pool, "getDriverClassName"),
                get(pool, Properties.class, "getConnectionProperties").orElseGet(Properties::new),
                text(pool, "getUsername"),
                () -> Credentials.of(text(pool, "getUsername"), text(pool, "getPassword")),
                null,
                List.of(get(pool, String[].class, "getConnectionInitSqlsAsArray")
                        .orElse(new String[0])),
                timeout(get(pool, Long.class, "getMaxWaitMillis").orElse(0L)),
                Duration.ofMillis(Math.max(
                        0, get(pool, Long.class, "getMaxConnLifetimeMillis").orElse(0L))));
    }

    /** These settings are used to connect only if Rowcall is given its own URL or user. */
    private static PoolSettings ofOther(Object dataSource) {
        String user = text(dataSource, "getUsername", "getUser");
        return new PoolSettings(
                dataSource instanceof AbstractDriverBasedDataSource || dataSource instanceof BaseDataSource
                        ? Kind.NO_POOL
                        : Kind.UNKNOWN,
                text(dataSource, "getUrl", "getJdbcUrl", "getURL"),
                null,
                get(dataSource, Properties.class, "getConnectionProperties").orElseGet(Properties::new),
                user,
                () -> Credentials.of(user, text(dataSource, "getPassword")),
                null,
                List.of(),
                timeout(1000L
                        * get(dataSource, Integer.class, "getLoginTimeout").orElse(0)),
                DEFAULT_LIFETIME);
    }

    /** Replaces an unlimited timeout, with which a login on a silent network would block Rowcall for ever. */
    private static Duration timeout(long millis) {
        return millis <= 0 || millis >= Integer.MAX_VALUE ? DEFAULT_LOGIN_TIMEOUT : Duration.ofMillis(millis);
    }

    private static List<Class<?>> present(String... types) {
        ClassLoader loader = PoolSettings.class.getClassLoader();
        return Arrays.stream(types)
                .filter(type -> ClassUtils.isPresent(type, loader))
                .<Class<?>>map(type -> ClassUtils.resolveClassName(type, loader))
                .toList();
    }

    private static Optional<Object> find(DataSource dataSource, List<Class<?>> types) {
        Object innermost = innermost(dataSource);
        return types.stream()
                .<Object>flatMap(type -> Stream.ofNullable(
                        type.isInstance(innermost) ? innermost : DataSourceUnwrapper.unwrap(dataSource, type)))
                .findFirst();
    }

    private static Object innermost(Object dataSource) {
        if (dataSource instanceof Advised proxy) {
            Object target = ThrowingSupplier.of(
                            () -> Optional.ofNullable(proxy.getTargetSource().getTarget()))
                    .get()
                    .orElse(null);
            return target == null ? dataSource : innermost(target);
        }
        return dataSource instanceof DelegatingDataSource outer && outer.getTargetDataSource() != null
                ? innermost(requireNonNull(outer.getTargetDataSource()))
                : dataSource;
    }

    private static @Nullable String text(Object pool, String... getters) {
        return Arrays.stream(getters)
                .flatMap(getter -> get(pool, String.class, getter).stream())
                .findFirst()
                .orElse(null);
    }

    /** Empty if there is no such getter, or it throws. */
    private static <T> Optional<T> get(Object pool, Class<T> type, String getter) {
        Method method = ReflectionUtils.findMethod(pool.getClass(), getter);
        try {
            return method == null || !method.trySetAccessible()
                    ? Optional.empty()
                    : Optional.ofNullable(method.invoke(pool))
                            .filter(type::isInstance)
                            .map(type::cast);
        } catch (ReflectiveOperationException refused) {
            return Optional.empty();
        }
    }
}

package dev.rowcall.internal.config;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PlaceholdersResolver;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.convert.support.GenericConversionService;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.ClassUtils;
import org.springframework.util.unit.DataSize;

/**
 * Binds the properties under {@code rowcall.} with Spring Boot's {@link Binder}, and reports all problems at once. On its
 * own, the binder stops at the first bad value, and accepts an empty one.
 *
 * <p>Boot's {@code NoUnboundElementsBindHandler} cannot replace {@link #checkKeys}. It accepts a list for a single value
 * that another source sets too. It also refuses valid variables such as {@code ROWCALL_DEFAULTS_MAX_ATTEMPTS}, unless
 * {@code UnboundElementsSourceFilter} exempts the whole environment, and then a misspelled variable would be ignored.
 */
public final class PropertyReader implements BindHandler {

    private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of("rowcall");

    /** The variables that Kubernetes sets in every pod for a Service whose name starts with rowcall. */
    private static final Pattern SERVICE_LINK = Pattern.compile(
            "rowcall(\\..+)?\\.(service\\.host|service\\.port(\\..+)?|port(\\[\\d+]\\.(tcp|udp|sctp)(\\.\\w+)?)?)");

    private static final Set<String> MAY_BE_UNLIMITED = QueueSettings.DEFINITIONS.entrySet().stream()
            .filter(setting -> !setting.getValue().unlimited().isEmpty())
            .map(setting -> setting.getKey().toLowerCase(Locale.ROOT))
            .collect(Collectors.toSet());

    /** These settings may be empty, and an error never shows their values. */
    private static final Set<String> CREDENTIALS = Set.of("url", "username", "password", "secret");

    private static final String QUOTE_THE_PAYLOAD =
            "Write the payload as JSON in quotes, such as '{\"kind\": \"daily\"}', so that its types are not guessed.";

    /** The type of each setting that the binder has looked up. Any other key is unknown. */
    private final Map<ConfigurationPropertyName, Class<?>> settings = new HashMap<>();

    private final Map<ConfigurationPropertyName, String> problems = new TreeMap<>();
    private final PlaceholdersResolver placeholders;

    /** The setting that is being bound. The binder does not pass its name to a converter. */
    private ConfigurationPropertyName current = ROOT;

    private PropertyReader(PlaceholdersResolver placeholders) {
        this.placeholders = placeholders;
    }

    public static RowcallProperties read(Environment environment) {
        PropertyReader reader = new PropertyReader(new PropertySourcesPlaceholdersResolver(environment));
        Iterable<ConfigurationPropertySource> sources = ConfigurationPropertySources.get(environment);
        GenericConversionService conversions = new GenericConversionService();
        conversions.addConverter(CharSequence.class, Duration.class, text -> reader.toDuration(text.toString()));
        conversions.addConverter(Number.class, Duration.class, number -> reader.toDuration(number.toString()));
        // Spring's converter would truncate 2.5 to 2.
        conversions.addConverter(
                Double.class, Integer.class, number -> reader.refuse(number, "is not a whole number", 1));
        RowcallProperties properties = new Binder(sources, reader.placeholders, conversions)
                .bindOrCreate(ROOT, Bindable.of(RowcallProperties.class), reader);
        sources.forEach(reader::checkKeys);
        List<String> problems = new ArrayList<>(reader.problems.values());
        problems.addAll(PropertyRules.check(properties));
        ConfigurationException.ifAny(problems);
        return properties;
    }

    @Override
    public <T> Bindable<T> onStart(ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
        current = name;
        Class<?> type = target.getType().toClass();
        if (!type.isRecord() && type != Map.class) {
            settings.put(name, ClassUtils.resolvePrimitiveIfNecessary(type));
        }
        return target;
    }

    /**
     * Removes duplicate map entries. If a file names {@code nightly-report} and an environment variable names
     * {@code NIGHTLYREPORT}, the binder makes two equal entries. Only the entry with the file's spelling is kept.
     */
    @Override
    public Object onSuccess(ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
        if (!(result instanceof Map<?, ?> entries)) {
            return result;
        }
        Set<String> keysInFiles = new HashSet<>();
        for (ConfigurationPropertySource source : context.getSources()) {
            if (source instanceof IterableConfigurationPropertySource names && !isEnvironment(source)) {
                names.filter(name::isAncestorOf).forEach(descendant -> keysInFiles.add(childOf(name, descendant)));
            }
        }
        Map<?, ?> kept = new LinkedHashMap<>(entries);
        keysInFiles.stream()
                .filter(key -> !keysInFiles.contains(QueueNames.inEnvironment(key)))
                .forEach(key -> kept.remove(QueueNames.inEnvironment(key), entries.get(key)));
        return kept;
    }

    /** Refuses an empty value, which the binder would accept or replace with the default. */
    @Override
    public void onFinish(
            ConfigurationPropertyName name, Bindable<?> target, BindContext context, @Nullable Object result) {
        ConfigurationProperty property = context.getConfigurationProperty();
        if (property != null
                && property.getName().equals(name)
                && mayShowValue(name)
                && String.valueOf(placeholders.resolvePlaceholders(property.getValue()))
                        .isBlank()) {
            problems.put(name, name + " is empty. Give it a value, or remove it.");
        }
    }

    /** Records the problem and returns null, so that the binder uses the default and goes on to the next setting. */
    @Override
    public @Nullable Object onFailure(
            ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error) {
        ConfigurationProperty property = context.getConfigurationProperty();
        if (problems.keySet().stream().anyMatch(name::isAncestorOf)) {
            return null;
        }
        if (property != null && mayShowValue(name)) {
            addBadValue(name, property.getValue(), describeMismatch(settings.get(name)));
        } else if (property == null || settings.containsKey(name)) {
            problems.putIfAbsent(name, name + " cannot be read.");
        }
        return null;
    }

    /** Only a known setting's value is shown, because a value in place of a whole API key may be that key's secret. */
    private boolean mayShowValue(ConfigurationPropertyName name) {
        return settings.containsKey(name) && !CREDENTIALS.contains(lastElement(name));
    }

    private Duration toDuration(String text) {
        try {
            Durations.refuseLikelyMilliseconds(text);
            return MAY_BE_UNLIMITED.contains(lastElement(current)) ? Durations.parseLimit(text) : Durations.parse(text);
        } catch (IllegalArgumentException e) {
            return refuse(text, String.valueOf(e.getMessage()), Duration.ofSeconds(1));
        }
    }

    /** If a converter threw, the binder would try Spring's converter next, which reads -1 as milliseconds. */
    private <T> T refuse(Object value, String problem, T substitute) {
        addBadValue(current, value, problem);
        return substitute;
    }

    private void addBadValue(ConfigurationPropertyName name, Object value, String problem) {
        problems.putIfAbsent(name, "%s is '%s', which %s.".formatted(name, value, problem));
    }

    private static String describeMismatch(@Nullable Class<?> type) {
        if (type == ApiKey.Scope.class || type == Set.class) {
            return "is not a list of scopes; choose from produce, consume, read and admin";
        }
        return type == Boolean.class
                ? "is neither true nor false"
                : type == DataSize.class ? "is not a size, such as 512KB or 2MB" : "is not a whole number";
    }

    /** Refuses unknown keys and values of the wrong shape, even in a source that another source overrides. */
    private void checkKeys(ConfigurationPropertySource source) {
        if (!(source instanceof IterableConfigurationPropertySource names)) {
            return;
        }
        for (ConfigurationPropertyName name : names.filter(ROOT::isAncestorOf)) {
            ConfigurationPropertyName setting =
                    name.isNumericIndex(name.getNumberOfElements() - 1) ? name.getParent() : name;
            Class<?> type = settings.get(setting);
            if (type != null) {
                Optional.ofNullable(source.getConfigurationProperty(name))
                        .ifPresent(given -> checkShape(setting, type, given));
            } else if (!(isEnvironment(source) && isKnownVariable(name))) {
                String origin = isEnvironment(source) ? " (it comes from an environment variable)" : "";
                problems.put(name, name + " is not a setting of Rowcall" + origin + ". " + remedyFor(name));
            }
        }
    }

    /** The binder would ignore a list where one value belongs, and would turn YAML's {@code off} into "false". */
    private void checkShape(ConfigurationPropertyName name, Class<?> type, ConfigurationProperty given) {
        boolean isPayload = lastElement(name).equals("payload");
        if (!given.getName().equals(name) && !Collection.class.isAssignableFrom(type)) {
            String remedy = isPayload ? QUOTE_THE_PAYLOAD : "Give it one.";
            problems.put(name, name + " is a list, and takes one value. " + remedy);
        } else if (given.getValue() instanceof Boolean value && type != Boolean.class && !isPayload) {
            String remedy = "Write none to turn off a limit or a name, and put text in quotes.";
            problems.put(
                    name,
                    name + " is " + value + ", as YAML also reads on, off, yes and no, but it takes no boolean. "
                            + remedy);
        }
    }

    /** Spring binds the variable MAX_ATTEMPTS to max-attempts, but lists the variable's name as max.attempts. */
    private boolean isKnownVariable(ConfigurationPropertyName name) {
        String listed = name.toString();
        return SERVICE_LINK.matcher(listed).matches()
                || settings.keySet().stream()
                        .anyMatch(key -> listed.equals(key.toString().replace('-', '.')));
    }

    private String remedyFor(ConfigurationPropertyName unknown) {
        ConfigurationPropertyName parent = unknown.getParent();
        if (unknown.toString().matches("rowcall\\.schedules.+\\.payload[.\\[].+")) {
            return QUOTE_THE_PAYLOAD;
        }
        if (unknown.getNumberOfElements() > 4
                && unknown.getElement(1, Form.UNIFORM).equals("queues")
                && !lastElement(parent).equals("events")) {
            return "Write a dotted queue name as rowcall.queues[billing.invoices], and in an environment variable without its punctuation.";
        }
        String siblings = settings.keySet().stream()
                .filter(parent::isAncestorOf)
                .map(name -> childOf(parent, name))
                .distinct()
                .sorted()
                .collect(Collectors.joining(", "));
        return siblings.isEmpty() ? "Correct it or remove it." : "Under " + parent + " there are " + siblings + '.';
    }

    private static boolean isEnvironment(ConfigurationPropertySource source) {
        return source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
    }

    private static String childOf(ConfigurationPropertyName parent, ConfigurationPropertyName descendant) {
        return descendant.getElement(parent.getNumberOfElements(), Form.ORIGINAL);
    }

    private static String lastElement(ConfigurationPropertyName name) {
        return name.getLastElement(Form.UNIFORM);
    }
}

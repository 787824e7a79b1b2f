package dev.rowcall.internal.config;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PlaceholdersResolver;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.ResolvableType;
import org.springframework.core.convert.support.GenericConversionService;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.ClassUtils;
import org.springframework.util.unit.DataSize;

/** Reads everything under {@code rowcall.}, and refuses the start with all faults at once. */
public final class PropertyReader implements BindHandler {

    private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of("rowcall");

    /** What Kubernetes puts into every pod's environment for a Service whose name starts with rowcall. */
    private static final Pattern SERVICE_LINK = Pattern.compile(
            "rowcall(\\..+)?\\.(service\\.host|service\\.port(\\..+)?|port(\\[\\d+]\\.(tcp|udp|sctp)(\\.\\w+)?)?)");

    private static final Set<String> LIMITS = Set.of("timeout", "keepsucceeded", "keepfailed", "expireafter");
    private static final Set<String> MAY_BE_EMPTY = Set.of("url", "username", "password", "secret");
    private static final String QUOTE_THE_PAYLOAD =
            "Write the payload as JSON in quotes, such as '{\"kind\": \"daily\"}', so that its types are not guessed.";

    /** The type of each setting that the binder has asked for. */
    private final Map<ConfigurationPropertyName, Class<?>> known = new HashMap<>();

    private final Map<ConfigurationPropertyName, String> faults = new TreeMap<>();
    private final PlaceholdersResolver placeholders;
    private ConfigurationPropertyName current = ROOT;

    private PropertyReader(PlaceholdersResolver placeholders) {
        this.placeholders = placeholders;
    }

    public static RowcallProperties read(Environment environment) {
        PropertyReader reader = new PropertyReader(new PropertySourcesPlaceholdersResolver(environment));
        Iterable<ConfigurationPropertySource> sources = ConfigurationPropertySources.get(environment);
        GenericConversionService conversions = new GenericConversionService();
        conversions.addConverter(CharSequence.class, Duration.class, text -> reader.duration(text.toString()));
        conversions.addConverter(Number.class, Duration.class, number -> reader.duration(number.toString()));
        // Spring would cut 2.5 down to 2.
        conversions.addConverter(
                Double.class, Integer.class, number -> reader.refuse(number, "is not a whole number", 1));
        RowcallProperties properties = new Binder(sources, reader.placeholders, conversions)
                .bindOrCreate(ROOT, Bindable.of(RowcallProperties.class), reader);
        sources.forEach(reader::findUnread);
        List<String> faults = new ArrayList<>(reader.faults.values());
        faults.addAll(PropertyRules.check(properties));
        ConfigurationException.ifAny(faults);
        return properties;
    }

    @Override
    public <T> Bindable<T> onStart(ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
        current = name;
        Class<?> type = target.getType().toClass();
        if (!type.isRecord() && type != Map.class) {
            known.put(name, ClassUtils.resolvePrimitiveIfNecessary(type));
        }
        return target;
    }

    /** With a variable for NIGHTLYREPORT beside a file's nightly-report, Spring makes an entry of each name, both from both. */
    @Override
    public Object onSuccess(ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
        if (!(result instanceof Map<?, ?> entries)) {
            return result;
        }
        Set<String> written = new HashSet<>();
        for (ConfigurationPropertySource source : context.getSources()) {
            if (source instanceof IterableConfigurationPropertySource names && !isEnvironment(source)) {
                names.filter(name::isAncestorOf)
                        .forEach(below -> written.add(
                                below.getElement(name.getNumberOfElements(), ConfigurationPropertyName.Form.ORIGINAL)));
            }
        }
        Map<?, ?> kept = new LinkedHashMap<>(entries);
        written.stream()
                .filter(key -> !written.contains(QueueNames.inEnvironment(key)))
                .forEach(key -> kept.remove(QueueNames.inEnvironment(key), entries.get(key)));
        return kept;
    }

    @Override
    public void onFinish(
            ConfigurationPropertyName name, Bindable<?> target, BindContext context, @Nullable Object result) {
        ConfigurationProperty property = context.getConfigurationProperty();
        if (property != null
                && property.getName().equals(name)
                && !MAY_BE_EMPTY.contains(lastElement(name))
                && String.valueOf(placeholders.resolvePlaceholders(property.getValue()))
                        .isBlank()
                && known.containsKey(name)) {
            faults.put(name, name + " is empty. Give it a value, or remove it.");
        }
    }

    /** Returning null lets the binder go on with the default, and so on to the next fault. */
    @Override
    public @Nullable Object onFailure(
            ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error) {
        ConfigurationProperty property = context.getConfigurationProperty();
        if (faults.keySet().stream().anyMatch(name::isAncestorOf)) {
            return null;
        }
        // What stands where a key belongs may be its secret.
        if (known.containsKey(name) && property != null && !MAY_BE_EMPTY.contains(lastElement(name))) {
            faults.putIfAbsent(
                    name, "%s is '%s', which %s.".formatted(name, property.getValue(), problem(target.getType())));
        } else if (property == null || known.containsKey(name)) {
            faults.putIfAbsent(name, name + " cannot be read.");
        }
        return null;
    }

    private Duration duration(String text) {
        try {
            DurationText.of(text).refuseLikelyMilliseconds();
            return LIMITS.contains(lastElement(current)) ? Durations.parseLimit(text) : Durations.parse(text);
        } catch (IllegalArgumentException e) {
            return refuse(text, String.valueOf(e.getMessage()), Duration.ofSeconds(1));
        }
    }

    /** A converter must not throw: the binder would try Spring's own next, which takes -1 for milliseconds. */
    private <T> T refuse(Object value, String problem, T standIn) {
        faults.putIfAbsent(current, "%s is '%s', which %s.".formatted(current, value, problem));
        return standIn;
    }

    private static String problem(ResolvableType target) {
        Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(target.toClass());

        if (type == ApiKey.Scope.class || type == Set.class) {
            return "is not a list of scopes; choose from produce, consume, read and admin";
        }
        return type == Boolean.class
                ? "is neither true nor false"
                : type == DataSize.class ? "is not a size, such as 512KB or 2MB" : "is not a whole number";
    }

    private void findUnread(ConfigurationPropertySource source) {
        if (!(source instanceof IterableConfigurationPropertySource names)) {
            return;
        }
        boolean isEnvironment = isEnvironment(source);
        for (ConfigurationPropertyName name : names.filter(ROOT::isAncestorOf)) {
            ConfigurationPropertyName whole =
                    name.isNumericIndex(name.getNumberOfElements() - 1) ? name.getParent() : name;
            Class<?> type = known.get(whole);
            if (type != null) {
                Optional.ofNullable(source.getConfigurationProperty(name))
                        .ifPresent(given -> checkShape(whole, type, given));
            } else if (!(isEnvironment && isKnownVariable(name))) {
                faults.put(
                        name,
                        name + " is not a setting of Rowcall"
                                + (isEnvironment ? " (it comes from an environment variable). " : ". ") + advice(name));
            }
        }
    }

    /** The binder would pass over a list where one value belongs, and make YAML's "off" into the name "false". */
    private void checkShape(ConfigurationPropertyName setting, Class<?> type, ConfigurationProperty given) {
        boolean isPayload = lastElement(setting).equals("payload");
        if (!given.getName().equals(setting) && !Collection.class.isAssignableFrom(type)) {
            faults.put(
                    setting,
                    setting + " is a list, and takes one value. " + (isPayload ? QUOTE_THE_PAYLOAD : "Give it one."));
        } else if (given.getValue() instanceof Boolean && type != Boolean.class && !isPayload) {
            faults.put(
                    setting,
                    setting + " is " + given.getValue()
                            + ", as YAML also reads on, off, yes and no, but it is no switch. Write none to turn off a limit or a name, and put a text in quotes.");
        }
    }

    /** Spring also reads MAX_ATTEMPTS as max-attempts, but lists it as max.attempts. */
    private boolean isKnownVariable(ConfigurationPropertyName name) {
        String listed = name.toString();
        return SERVICE_LINK.matcher(listed).matches()
                || known.keySet().stream()
                        .anyMatch(
                                setting -> setting.toString().replace('-', '.').equals(listed));
    }

    private String advice(ConfigurationPropertyName unknown) {
        if (unknown.toString().matches("rowcall\\.schedules.+\\.payload[.\\[].+")) {
            return QUOTE_THE_PAYLOAD;
        }
        if (unknown.getNumberOfElements() > 4
                && unknown.getElement(1, ConfigurationPropertyName.Form.UNIFORM).equals("queues")
                && !lastElement(unknown.getParent()).equals("events")) {
            return "Write a dotted queue name as rowcall.queues[billing.invoices], and in an environment variable without its punctuation.";
        }
        ConfigurationPropertyName parent = unknown.getParent();
        List<String> beside = known.keySet().stream()
                .filter(parent::isAncestorOf)
                .map(name -> name.getElement(parent.getNumberOfElements(), ConfigurationPropertyName.Form.ORIGINAL))
                .distinct()
                .sorted()
                .toList();
        return beside.isEmpty()
                ? "Correct it or remove it."
                : "Under " + parent + " there are " + String.join(", ", beside) + '.';
    }

    private static boolean isEnvironment(ConfigurationPropertySource source) {
        return source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
    }

    private static String lastElement(ConfigurationPropertyName name) {
        return name.getLastElement(ConfigurationPropertyName.Form.UNIFORM);
    }
}

package dev.rowcall.internal.payload;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonValue;
import java.io.Serializable;
import java.lang.reflect.Type;
import java.net.URI;
import java.nio.file.Path;
import java.sql.Time;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Currency;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.JsonParser;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.node.ObjectNode;

class PayloadTypeCheckTest {

    private final Codec codec = Codec.plain();

    static class Money {
        Money(long cents, String currency) {}
    }

    interface Port {}

    sealed interface Untyped {}

    record Only() implements Untyped {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
    interface Unlisted {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
    sealed interface Event {}

    record Opened(String by) implements Event {}

    record Paid(Money amount) implements Event {}

    record Code(String value) {}

    record Cell(int row, int column) {}

    record Sheet(Map<Cell, String> cells) {}

    record Book(String name, List<Sheet> sheets) {}

    record Holder<T>(T value) {}

    class Inner {
        public String name;
    }

    static class OneNumber {
        OneNumber(long id) {}

        public long getOrder() {
            return 1;
        }
    }

    private void assertRefused(Type type, String... words) {
        assertThat(codec.faults(type)).singleElement().asString().contains(words);
    }

    @Test
    void aClassThatCannotBeBuiltIsNamedWithItsRemedy() {
        assertRefused(Money.class, "Money has no constructor", "@JsonCreator");
        assertRefused(OneNumber.class, "OneNumber has no constructor");
        assertRefused(Inner.class, "static class");
        assertRefused(Port.class, "Port is abstract", "@JsonTypeInfo");
        assertRefused(Untyped.class, "Untyped is abstract", "@JsonTypeInfo");
        assertRefused(Unlisted.class, "@JsonSubTypes");
    }

    @Test
    void soIsThePlaceOfAPartThatCannot() {
        assertRefused(Event.class, "at $.amount:", "Money");
        assertRefused(Money[].class, "at $[*]:");
        assertRefused(
                new TypeReference<Holder<Map<String, List<Optional<Port>>>>>() {}.getType(),
                "at $.value.*[*]:",
                "Port");
        assertRefused(Book.class, "at $.sheets[*].cells:", "Cell cannot be read back as a map key");
        assertRefused(
                new TypeReference<Holder<Map<Code, String>>>() {}.getType(), "at $.value:", "Code cannot be read back");
    }

    record Tree(List<Tree> children, Optional<Tree> parent, Map<String, Tree> named) {}

    static class MoneyReader extends ValueDeserializer<Money> {
        @Override
        public Money deserialize(JsonParser parser, DeserializationContext context) {
            return new Money(parser.getLongValue(), "EUR");
        }
    }

    static class CellReader extends KeyDeserializer {
        @Override
        public Object deserializeKey(String key, DeserializationContext context) {
            return new Cell(1, 1);
        }
    }

    record Plug(int pins) implements Port {}

    record Annotated(
            @JsonDeserialize(using = MoneyReader.class) Money one,

            @JsonDeserialize(contentUsing = MoneyReader.class)
            List<Money> many,

            @JsonDeserialize(contentUsing = MoneyReader.class)
            Optional<Money> maybe,

            @JsonDeserialize(keyUsing = CellReader.class) Map<Cell, String> cells,
            @JsonDeserialize(as = Plug.class) Port port,
            @JsonDeserialize(contentAs = Plug.class) List<Port> ports,

            @JsonTypeInfo(use = JsonTypeInfo.Id.NAME) @JsonSubTypes(@JsonSubTypes.Type(Plug.class))
            Port typed,

            @JsonTypeInfo(use = JsonTypeInfo.Id.NAME) @JsonSubTypes(@JsonSubTypes.Type(Plug.class))
            List<Port> allTyped,

            @JsonIgnore Port ignored) {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS)
    interface ByClass {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.DEDUCTION)
    @JsonSubTypes(@JsonSubTypes.Type(Deduced.class))
    interface ByFields {}

    record Deduced(int size) implements ByFields {}

    static class Email {
        private final String address;

        Email(String address) {
            this.address = address;
        }

        @JsonValue
        String address() {
            return address;
        }
    }

    record FromTheJdk(
            URI uri,
            Path path,
            Currency currency,
            Locale locale,
            ZoneId zone,
            Duration duration,
            Number number,
            CharSequence text,
            Serializable anything,
            Map.Entry<String, Long> entry,
            Iterable<String> names,
            EnumSet<DayOfWeek> days,
            Map<ZoneId, byte[]> files,
            RuntimeException failure,
            Time time) {}

    @ParameterizedTest
    @ValueSource(
            classes = {
                Object.class,
                JsonNode.class,
                ObjectNode.class,
                Map.class,
                List.class,
                Void.class,
                String.class,
                Long.class,
                UUID.class,
                byte[].class,
                Only.class,
                Tree.class,
                Holder.class,
                Annotated.class,
                ByClass.class,
                ByFields.class,
                Email.class,
                FromTheJdk.class
            })
    void whatJacksonCanBuildIsNotRefused(Class<?> type) {
        assertThat(codec.faults(type)).isEmpty();
    }

    @Test
    void norIsWhatAModuleBuilds() {
        SimpleModule module = new SimpleModule()
                .addDeserializer(Money.class, new MoneyReader())
                .addKeyDeserializer(Cell.class, new CellReader())
                .addAbstractTypeMapping(Port.class, Plug.class);
        Codec withModule = Codec.of(mapper -> mapper.addModule(module));
        assertThat(List.of(Money.class, Event.class, Book.class, Port.class))
                .allSatisfy(type -> assertThat(withModule.faults(type)).isEmpty());
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
    sealed interface Result<T> {}

    record Value<T>(T value) implements Result<T> {}

    record Nothing() implements Result<Void> {}

    @Test
    void aGenericSubtypeIsCheckedWithItsArguments() {
        assertThat(codec.faults(new TypeReference<Result<String>>() {}.getType()))
                .isEmpty();
        assertRefused(new TypeReference<Result<Money>>() {}.getType(), "at $.value:", "Money");
    }
}

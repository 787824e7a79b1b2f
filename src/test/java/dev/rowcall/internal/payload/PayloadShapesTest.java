package dev.rowcall.internal.payload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonIdentityInfo;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.annotation.ObjectIdGenerators;
import dev.rowcall.internal.config.ValidationException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.annotation.JsonPOJOBuilder;
import tools.jackson.databind.json.JsonMapper;

class PayloadShapesTest {

    private final Codec codec = Codec.plain();

    @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "type")
    sealed interface Shape {}

    record Circle(int radius) implements Shape {}

    record Point() implements Shape {}

    record Group(List<Shape> shapes) implements Shape {}

    enum Standard implements Shape {
        A4
    }

    record Envelope<T>(T body, List<T> more) {}

    private static final List<Shape> SHAPES =
            List.of(new Circle(1), new Point(), Standard.A4, new Group(List.of(new Circle(2))));

    @Test
    void aSubtypeSurvivesEveryGenericContainer() {
        assertThat(codec.roundTrip(SHAPES, new TypeReference<List<Shape>>() {})).isEqualTo(SHAPES);
        assertThat(codec.roundTrip(Set.copyOf(SHAPES), new TypeReference<Set<Shape>>() {}))
                .hasSameElementsAs(SHAPES);
        assertThat(codec.roundTrip(Optional.of(new Point()), new TypeReference<Optional<Shape>>() {}))
                .contains(new Point());
        assertThat(codec.read(codec.write(SHAPES.toArray()), Shape[].class)).containsExactlyElementsOf(SHAPES);
        assertThat(codec.roundTrip(SHAPES.toArray(Shape[]::new))).containsExactlyElementsOf(SHAPES);
        Envelope<Shape> envelope = new Envelope<>(new Circle(3), SHAPES);
        Map<Long, List<Envelope<Shape>>> nested = Map.of(7L, List.of(envelope));
        assertThat(codec.roundTrip(nested, new TypeReference<Map<Long, List<Envelope<Shape>>>>() {}))
                .isEqualTo(nested);
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, include = JsonTypeInfo.As.WRAPPER_OBJECT)
    @JsonSubTypes(@JsonSubTypes.Type(value = Card.class, name = "card"))
    interface Method {}

    record Card(String last4) implements Method {}

    record Fields(
            Method typed,
            Card exact,
            @JsonTypeInfo(use = JsonTypeInfo.Id.NONE) Card bare) {}

    @Test
    void aTypeIdIsWrittenOnceAndNotWhereAFieldRulesItOut() {
        Card card = new Card("1");
        assertThat(codec.write(List.of(card))).isEqualTo("[{\"card\":{\"last4\":\"1\"}}]");
        Fields fields = new Fields(card, card, card);
        assertThat(codec.write(fields)).isEqualTo(JsonMapper.shared().writeValueAsString(fields));
    }

    static class Basket {
        private final UUID id = UUID.randomUUID();
        private final List<String> items = new ArrayList<>();
        private final List<String> couponList = new ArrayList<>();
        private final List<String> forbidden = List.of("knife");
        private boolean isPaid;

        public UUID getId() {
            return id;
        }

        public List<String> getItems() {
            return Collections.unmodifiableList(items);
        }

        public Collection<String> getCoupons() {
            return Collections.unmodifiableCollection(couponList);
        }

        public List<String> getComputed() {
            return items.stream().map(item -> item + "!").toList();
        }

        public boolean isPaid() {
            return isPaid;
        }
    }

    @Test
    void whatAGetterWroteIsReadBackAndAComputedOneOverwritesNothing() {
        Basket basket = new Basket();
        basket.items.add("tea");
        basket.couponList.add("ten off");
        basket.isPaid = true;
        assertThat(codec.roundTrip(basket)).usingRecursiveComparison().isEqualTo(basket);
    }

    /** What Lombok makes of {@code @Value @Builder @Jacksonized}. */
    @JsonDeserialize(builder = Order.OrderBuilder.class)
    static final class Order {
        private final List<Shape> shapes;
        private final boolean isGiftWrapped;

        Order(List<Shape> shapes, boolean isGiftWrapped) {
            this.shapes = shapes;
            this.isGiftWrapped = isGiftWrapped;
        }

        public List<Shape> getShapes() {
            return shapes;
        }

        public boolean isGiftWrapped() {
            return isGiftWrapped;
        }

        @JsonPOJOBuilder(withPrefix = "")
        static class OrderBuilder {
            private List<Shape> shapes;
            private boolean isGiftWrapped;

            public OrderBuilder shapes(List<Shape> value) {
                shapes = value;
                return this;
            }

            public OrderBuilder isGiftWrapped(boolean value) {
                isGiftWrapped = value;
                return this;
            }

            public Order build() {
                return new Order(shapes, isGiftWrapped);
            }
        }
    }

    /** What Kotlin makes of {@code data class Member(val isActive: Boolean, val name: String)}. */
    static final class Member {
        private final boolean isActive;
        private final String name;

        public Member(boolean isActive, String name) {
            this.isActive = isActive;
            this.name = name;
        }

        public boolean isActive() {
            return isActive;
        }

        public String getName() {
            return name;
        }
    }

    @Test
    void buildersAndConstructorsGetEveryFieldUnderAnyNaming() {
        for (Codec named : List.of(
                codec, Codec.of(mapper -> mapper.propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)))) {
            for (Object value : List.of(new Order(SHAPES, true), new Member(true, "Ada"))) {
                assertThat(named.roundTrip(value)).usingRecursiveComparison().isEqualTo(value);
            }
        }
    }

    static class Defaults {
        public List<String> tags;
        public String currency = "EUR";
        public int retries = 3;
        public Map<String, String> notes;
    }

    @ParameterizedTest
    @ValueSource(strings = {"NON_NULL", "NON_EMPTY", "NON_DEFAULT"})
    void theApplicationsInclusionLeavesNothingOut(JsonInclude.Include inclusion) {
        Defaults value = new Defaults();
        value.tags = List.of();
        value.currency = null;
        value.retries = 0;
        value.notes = Collections.singletonMap("a", null);
        Codec sparse = Codec.of(mapper ->
                mapper.changeDefaultPropertyInclusion(all -> JsonInclude.Value.construct(inclusion, inclusion)));
        assertThat(sparse.roundTrip(value)).usingRecursiveComparison().isEqualTo(value);
    }

    enum Level {
        LOW,
        HIGH {
            @Override
            public String toString() {
                return "Very high";
            }
        }
    }

    enum Dollar {
        USD,
        CAD;

        @Override
        public String toString() {
            return "$";
        }
    }

    @Test
    void constantsThatPrintAlikeStayApart() {
        Map<Dollar, Dollar> rates = Map.of(Dollar.USD, Dollar.CAD, Dollar.CAD, Dollar.USD);
        assertThat(codec.roundTrip(rates, new TypeReference<Map<Dollar, Dollar>>() {}))
                .isEqualTo(rates);
        assertThat(codec.read("\"$\"", Dollar.class))
                .isEqualTo(JsonMapper.shared().readValue("\"$\"", Dollar.class));
    }

    record Sku(@JsonValue String code) {}

    record Printed(String code) {
        @Override
        public String toString() {
            return code;
        }
    }

    record Keys(
            Map<Level, Level> levels,
            Map<UUID, Optional<String>> ids,
            Map<LocalDate, Integer> days,
            Map<Sku, Sku> skus,
            Map<Printed, Integer> printed) {}

    @Test
    void mapKeysKeepTheirTypes() {
        Keys keys = new Keys(
                Map.of(Level.HIGH, Level.HIGH),
                Map.of(UUID.randomUUID(), Optional.empty()),
                Map.of(LocalDate.of(2030, 1, 1), 1),
                Map.of(new Sku("a"), new Sku("b")),
                Map.of(new Printed("c"), 1));
        assertThat(codec.roundTrip(keys)).isEqualTo(keys);
    }

    record Code(String value) {}

    record Cell(int row, int column) {}

    @Test
    void aKeyThatWouldNotBeReadBackIsRefused() {
        for (Object key : List.of(new Code("secret"), new Cell(1, 2), List.of("secret"))) {
            assertThatThrownBy(() -> codec.write(Map.of(key, 1)))
                    .isInstanceOf(ValidationException.class)
                    .hasMessageContaining("cannot be read back as a map key")
                    .hasMessageNotContaining("secret");
        }
    }

    @JsonIdentityInfo(generator = ObjectIdGenerators.IntSequenceGenerator.class)
    static class Node {
        public String name = "n";
        public Node next;
    }

    @Test
    void objectIdsStillCloseACycle() {
        Node node = new Node();
        node.next = new Node();
        node.next.next = node;
        Node back = codec.roundTrip(node);
        assertThat(back.next.next).isSameAs(back);
    }

    @JsonIgnoreProperties(ignoreUnknown = true)
    static class Fluent {
        private String name = "Ada";

        public String name() {
            return name;
        }
    }

    @Test
    void anObjectWhoseFieldsJacksonCannotSeeIsRefused() {
        assertThatThrownBy(() -> codec.write(new Fluent())).hasMessageContaining("'name' would be lost");
    }

    /** What Lombok makes of {@code @Getter(lazy = true)}. */
    static class Lazy {
        private final AtomicReference<Object> total = new AtomicReference<>();

        public Long getTotal() {
            return (Long) total.updateAndGet(known -> known == null ? 7L : known);
        }
    }

    @Test
    void aLazyGetterIsComputedAgain() {
        assertThat(codec.roundTrip(new Lazy()).getTotal()).isEqualTo(7);
    }
}

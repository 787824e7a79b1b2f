package dev.rowcall.internal.payload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.bean.BeanDeserializer;
import tools.jackson.databind.module.SimpleModule;

class PayloadMismatchTest {

    private static final String INVOICE = "{\"number\":\"secret\",\"lines\":[{\"order\":1}]}";

    private final Codec codec = Codec.plain();

    record Refund(String order, BigDecimal amount) {}

    @JsonIgnoreProperties(ignoreUnknown = true)
    record Lenient(String order) {}

    record Aliased(@JsonAlias("order_id") String order) {}

    record Unwrapping(@JsonUnwrapped(prefix = "refund_") Refund refund, String note) {}

    static class Bean {
        public String order;
    }

    @JsonDeserialize(builder = Built.Builder.class)
    record Built(String order) {
        static class Builder {
            private String order;

            Builder withOrder(String value) {
                order = value;
                return this;
            }

            Built build() {
                return new Built(order);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Refund.class, Lenient.class, Aliased.class, Unwrapping.class, Bean.class, Built.class})
    void anObjectOfWhichTheClassKnowsNoFieldDoesNotFit(Class<?> type) {
        assertThatThrownBy(() -> codec.read(INVOICE, type))
                .isInstanceOfSatisfying(
                        PayloadMismatch.class, e -> assertThat(e.withValue()).contains("'number', 'lines'"))
                .hasMessageNotContaining("secret")
                .hasMessageNotContaining("number");
        assertThat(codec.read("{}", type)).isNotNull();
    }

    record Batch(List<Refund> refunds, Optional<Refund> last, Map<String, Refund> byName) {}

    @Test
    void norDoesItAtAnyDepth() {
        assertThatThrownBy(() -> codec.read("{\"refunds\":[{\"order\":\"1\"}," + INVOICE + "]}", Batch.class))
                .hasMessageContaining("$.refunds[1]");
        assertThatThrownBy(() -> codec.read("{\"new\":1,\"last\":" + INVOICE + "}", Batch.class))
                .hasMessageContaining("$.last");
        assertThatThrownBy(() -> codec.read("{\"byName\":{\"ada\":" + INVOICE + "}}", Batch.class))
                .hasMessageContaining("$.byName.*");
    }

    @Test
    void oneKnownFieldIsEnoughWhereverItStands() {
        String json = "{\"dropped\":{\"a\":[1]},\"order\":\"7\",\"amount\":0.10000000000000000000010}";
        Refund refund = new Refund("7", new BigDecimal("0.10000000000000000000010"));
        assertThat(codec.read("[" + json + "," + json + "]", Refund[].class)).containsExactly(refund, refund);
        assertThat(codec.read(json, Built.class).order()).isEqualTo("7");
        assertThat(codec.read(json, Bean.class).order).isEqualTo("7");
        assertThat(codec.read("{\"x\":1,\"order_id\":\"7\"}", Aliased.class).order())
                .isEqualTo("7");
        assertThat(codec.read("{\"refund_order\":\"7\"}", Unwrapping.class)
                        .refund()
                        .order())
                .isEqualTo("7");
        assertThat(codec.read("{\"note\":\"n\",\"x\":1}", Unwrapping.class).note())
                .isEqualTo("n");
    }

    record AnyCase(
            @JsonFormat(with = JsonFormat.Feature.ACCEPT_CASE_INSENSITIVE_PROPERTIES)
            Bean bean) {}

    @Test
    void namesMatchInAnyCaseOnlyWhereJacksonReadsThemSo() {
        Codec anyCase = Codec.of(mapper -> mapper.enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_PROPERTIES));
        assertThat(anyCase.read("{\"ORDER\":\"7\"}", Refund.class).order()).isEqualTo("7");
        assertThat(codec.read("{\"bean\":{\"ORDER\":\"7\"}}", AnyCase.class).bean().order)
                .isEqualTo("7");
        assertThatThrownBy(() -> anyCase.read(INVOICE, Refund.class)).isInstanceOf(PayloadMismatch.class);
        assertThatThrownBy(() -> codec.read("{\"ORDER\":\"7\"}", Refund.class)).isInstanceOf(PayloadMismatch.class);
    }

    record NoFields() {}

    record Open(String order, @JsonAnySetter Map<String, Object> rest) {}

    record Wrapped(Map<String, Object> all) {
        @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
        Wrapped {}
    }

    @JsonIgnoreProperties("number")
    record Dropped(String order) {}

    @ParameterizedTest
    @ValueSource(
            classes = {NoFields.class, Open.class, Wrapped.class, Dropped.class, Map.class, JsonNode.class, Object.class
            })
    void aClassThatExpectsOtherFieldsTakesThem(Class<?> type) {
        assertThat(codec.read(INVOICE, type)).isNotNull();
    }

    record Grown(String order, int count, boolean urgent, double rate, char grade, Long total, OptionalInt rank) {}

    @Test
    void aPrimitiveThatWasAddedLaterIsZeroButANullIsNot() {
        assertThat(codec.read("{\"order\":\"7\"}", Grown.class))
                .isEqualTo(new Grown("7", 0, false, 0, '\0', null, OptionalInt.empty()));
        assertThatThrownBy(() -> codec.read("{\"count\":null}", Grown.class)).isInstanceOf(PayloadMismatch.class);
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                byte.class,
                short.class,
                int.class,
                long.class,
                Integer.class,
                Long.class,
                BigInteger.class,
                AtomicInteger.class,
                AtomicLong.class,
                OptionalInt.class,
                OptionalLong.class
            })
    void aFractionIsNotAWholeNumber(Class<?> type) {
        assertThatThrownBy(() -> codec.read("[12.99]", type.arrayType()))
                .isInstanceOf(PayloadMismatch.class)
                .hasMessageNotContaining("12");
        assertThatThrownBy(() -> codec.read("12.99", type)).isInstanceOf(PayloadMismatch.class);
        assertThat(codec.write(codec.read("12.0", type))).isEqualTo("12");
    }

    @Test
    void aWholeNumberInDecimalFormKeepsEveryDigit() {
        assertThat(codec.read("9007199254740993.0", Long.class)).isEqualTo(9007199254740993L);
        assertThat(codec.read("[9007199254740993.0, 1e2]", long[].class)).containsExactly(9007199254740993L, 100);
        assertThat(codec.read("{\"x\":1,\"total\":9007199254740993.0}", Grown.class)
                        .total())
                .isEqualTo(9007199254740993L);
        assertThatThrownBy(() -> codec.read("3e9", Integer.class)).isInstanceOf(PayloadMismatch.class);
    }

    @Test
    void theApplicationsModifiersStillFindJacksonsDeserializer() {
        List<Class<?>> seen = new ArrayList<>();
        ValueDeserializerModifier modifier = new ValueDeserializerModifier() {
            @Override
            public ValueDeserializer<?> modifyDeserializer(
                    DeserializationConfig config, BeanDescription.Supplier type, ValueDeserializer<?> deserializer) {
                seen.add(deserializer.getClass());
                return deserializer;
            }
        };
        Codec.of(mapper -> mapper.addModule(new SimpleModule().setDeserializerModifier(modifier)))
                .read("{}", Refund.class);
        assertThat(seen).contains(BeanDeserializer.class);
    }
}

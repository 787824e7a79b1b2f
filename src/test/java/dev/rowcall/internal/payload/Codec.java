package dev.rowcall.internal.payload;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Type;
import java.util.List;
import java.util.function.UnaryOperator;
import org.springframework.core.ResolvableType;
import org.springframework.util.unit.DataSize;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.json.JsonMapper;

/** Payloads as an application with the given mapper writes and reads them, without a database. */
record Codec(PayloadCodec json) {

    static Codec plain() {
        return of(builder -> builder);
    }

    static Codec of(UnaryOperator<JsonMapper.Builder> settings) {
        return new Codec(new PayloadCodec(settings.apply(JsonMapper.builder()).build(), DataSize.ofMegabytes(1)));
    }

    String write(Object value) {
        return json.write("payload", value).json();
    }

    <T> T read(String text, Class<T> type) {
        return json.read(text, null, type);
    }

    <T> T read(String text, TypeReference<T> type) {
        return json.readerFor(ResolvableType.forType(type.getType())).read(text);
    }

    /** Also holds that a handler for the class would start. */
    @SuppressWarnings("unchecked")
    <T> T roundTrip(T value) {
        assertThat(faults(value.getClass())).isEmpty();
        return (T) read(write(value), value.getClass());
    }

    <T> T roundTrip(T value, TypeReference<T> type) {
        assertThat(faults(type.getType())).isEmpty();
        return read(write(value), type);
    }

    List<String> faults(Type type) {
        return json.problemsWith(ResolvableType.forType(type));
    }
}

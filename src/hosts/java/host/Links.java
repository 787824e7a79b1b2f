package host;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.springframework.asm.ClassReader;
import org.springframework.asm.Type;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.util.ClassUtils;

/** Prints the classes, methods and fields that Rowcall's code refers to and this class path lacks. A run calls only some of them. */
public final class Links {
    private static final int FIELD = 9;
    private static final int INTERFACE_METHOD = 11;

    /** Rowcall uses these only if the application has them. */
    private static final String OPTIONAL =
            "(io.micrometer.tracing|org.eclipse.jetty|org.springframework.http.codec|org.springframework.web.reactive)\\..*";

    private Links() {}

    public static void main(String[] arguments) throws IOException {
        Set<String> missing = new TreeSet<>();
        int checked = 0;
        for (Resource file :
                new PathMatchingResourcePatternResolver().getResources("classpath*:dev/rowcall/**/*.class")) {
            ClassReader reader = new ClassReader(file.getContentAsByteArray());
            char[] buffer = new char[reader.getMaxStringLength()];
            for (int item = 1; item < reader.getItemCount(); item++) {
                int at = reader.getItem(item);
                int kind = at == 0 ? 0 : reader.readByte(at - 1);
                if (kind >= FIELD && kind <= INTERFACE_METHOD) {
                    String owner = reader.readClass(at, buffer).replace('/', '.');
                    int member = reader.getItem(reader.readUnsignedShort(at + 2));
                    String signature = reader.readUTF8(member, buffer) + reader.readUTF8(member + 2, buffer);
                    if (!owner.matches("(java\\.|dev.rowcall|\\[).*|" + OPTIONAL)) {
                        checked++;
                        if (!has(owner, signature)) {
                            missing.add(owner + '.' + signature);
                        }
                    }
                }
            }
        }
        missing.forEach(System.out::println);
        System.out.println(checked + " references, " + missing.size() + " missing");
        System.exit(checked > 0 && missing.isEmpty() ? 0 : 1);
    }

    private static boolean has(String owner, String signature) {
        return ClassUtils.isPresent(owner, null)
                && members(ClassUtils.resolveClassName(owner, null)).anyMatch(signature::equals);
    }

    private static Stream<String> members(Class<?> type) {
        Stream<Method> methods = Arrays.stream(type.getDeclaredMethods());
        return Stream.of(
                        methods.map(method -> method.getName() + Type.getMethodDescriptor(method)),
                        Arrays.stream(type.getDeclaredConstructors())
                                .map(constructor -> "<init>" + Type.getConstructorDescriptor(constructor)),
                        Arrays.stream(type.getDeclaredFields())
                                .map(field -> field.getName() + Type.getDescriptor(field.getType())),
                        Stream.concat(
                                        Stream.ofNullable(type.isInterface() ? Object.class : type.getSuperclass()),
                                        Arrays.stream(type.getInterfaces()))
                                .flatMap(Links::members))
                .flatMap(names -> names);
    }
}

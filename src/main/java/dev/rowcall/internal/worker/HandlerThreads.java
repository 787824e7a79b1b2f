package dev.rowcall.internal.worker;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * The threads that run handlers. Each call gets one with no thread-local values, so that a job never runs as the user or the
 * tenant that an earlier one left behind, whichever library holds them.
 */
abstract class HandlerThreads implements Executor {

    private static final String NAME = "rowcall-job-";

    /** Before Java 24, a handler that blocks inside {@code synchronized} would pin one of the few carrier threads. */
    static HandlerThreads create() {
        try {
            return Runtime.version().feature() >= 24 ? new Virtual() : new Pooled();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("This JVM cannot give handlers clean threads. Use Java 24 or later.", e);
        }
    }

    /** Runs the call on a clean thread, and returns when it has. Only this executor's threads may use it. */
    abstract void runClean(Runnable call);

    /** For the test kit, which runs handlers on the test's own thread. */
    static final class Inline extends HandlerThreads {

        @Override
        public void execute(Runnable work) {
            work.run();
        }

        @Override
        void runClean(Runnable call) {
            try {
                call.run();
            } finally {
                JobLogContext.leave();
            }
        }
    }

    /** A virtual thread is cheap, so each call gets a new one. */
    private static final class Virtual extends HandlerThreads {

        private final ThreadFactory threads;

        /** By reflection, because the build targets Java 17. */
        Virtual() throws ReflectiveOperationException {
            Class<?> type = Class.forName("java.lang.Thread$Builder");
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            type.getMethod("name", String.class, long.class).invoke(builder, NAME, 1L);
            type.getMethod("inheritInheritableThreadLocals", boolean.class).invoke(builder, false);
            ThreadFactory virtual = (ThreadFactory) type.getMethod("factory").invoke(builder);
            ClassLoader application = Thread.currentThread().getContextClassLoader();
            threads = work -> {
                Thread thread = virtual.newThread(work);
                thread.setContextClassLoader(application);
                return thread;
            };
        }

        @Override
        public void execute(Runnable work) {
            threads.newThread(work).start();
        }

        @Override
        void runClean(Runnable call) {
            CompletableFuture.runAsync(call, this).join();
        }
    }

    /**
     * Starting a platform thread costs more than all the rest of a quick job, so these are reused and their thread-locals
     * removed. The JDK has no way to list those, so it reads the thread's own table.
     */
    private static final class Pooled extends HandlerThreads {

        private final ClassLoader application = Thread.currentThread().getContextClassLoader();
        private final Executor pool;
        private final MethodHandle getObject;
        private final long locals;
        private final long inheritableLocals;
        private final long table;

        Pooled() throws ReflectiveOperationException {
            Class<?> type = Class.forName("sun.misc.Unsafe");
            Field instance = type.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            Object unsafe = instance.get(null);
            Method offsetOf = type.getMethod("objectFieldOffset", Field.class);
            Field ofThread = Thread.class.getDeclaredField("threadLocals");
            locals = (long) offsetOf.invoke(unsafe, ofThread);
            inheritableLocals =
                    (long) offsetOf.invoke(unsafe, Thread.class.getDeclaredField("inheritableThreadLocals"));
            table = (long) offsetOf.invoke(unsafe, ofThread.getType().getDeclaredField("table"));
            getObject = MethodHandles.lookup()
                    .unreflect(type.getMethod("getObject", Object.class, long.class))
                    .bindTo(unsafe);
            CustomizableThreadFactory factory = new CustomizableThreadFactory(NAME);
            factory.setDaemon(true);
            pool = new ThreadPoolExecutor(
                    0, Integer.MAX_VALUE, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), factory);
        }

        @Override
        public void execute(Runnable work) {
            pool.execute(work);
        }

        @Override
        void runClean(Runnable call) {
            Thread thread = Thread.currentThread();
            String name = thread.getName();
            removeAll(read(thread, locals));
            removeAll(read(thread, inheritableLocals));
            thread.setContextClassLoader(application);
            try {
                call.run();
            } finally {
                if (!name.equals(thread.getName())) {
                    thread.setName(name);
                }
            }
        }

        private void removeAll(@Nullable Object map) {
            if (map != null && read(map, table) instanceof Reference<?>[] entries) {
                // A copy, because a removal moves other entries.
                for (Reference<?> entry : entries.clone()) {
                    if (entry != null && entry.get() instanceof ThreadLocal<?> local && !isTheJdks(local)) {
                        local.remove();
                    }
                }
            }
        }

        /** Such as its cache of socket buffers, without which each job would allocate native memory anew. */
        private static boolean isTheJdks(ThreadLocal<?> local) {
            Class<?> type = local.getClass();
            return type.getClassLoader() == null && !type.getPackageName().equals("java.lang");
        }

        private @Nullable Object read(Object owner, long offset) {
            try {
                return getObject.invokeExact(owner, offset);
            } catch (Throwable e) {
                throw new IllegalStateException("The thread's local values cannot be read", e);
            }
        }
    }
}

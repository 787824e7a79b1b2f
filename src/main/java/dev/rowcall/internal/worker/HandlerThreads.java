package dev.rowcall.internal.worker;

import dev.rowcall.internal.model.Claim;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * The threads that run handlers. Each call starts with no thread-local values, so that a job never runs as the user or
 * the tenant that an earlier job left behind, whichever library stores them.
 */
abstract class HandlerThreads implements Executor {

    private static final String NAME = "rowcall-job-";

    /** Uses virtual threads from Java 24. Before that, blocking in {@code synchronized} would pin a carrier thread. */
    static HandlerThreads create() {
        try {
            return Runtime.version().feature() >= 24 ? new Virtual() : new Pooled();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("This JVM cannot give handlers clean threads. Use Java 24 or later.", e);
        }
    }

    /** Runs the call on a clean thread and waits for it. Only this executor's own threads may call this method. */
    abstract void runClean(Runnable call);

    /** Puts the job into the thread's MDC. A batch is its first job's id and the number of others: {@code 17+99}. */
    static void setLogContext(List<Attempt> attempts) {
        Claim claim = attempts.get(0).claim();
        MDC.put("jobId", attempts.size() == 1 ? Long.toString(claim.id()) : claim.id() + "+" + (attempts.size() - 1));
        MDC.put("jobQueue", claim.queue());
        MDC.put("jobAttempt", Integer.toString(claim.attempt()));
    }

    /** Runs handlers on the test's own thread, for the test kit. */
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
                List.of("jobId", "jobQueue", "jobAttempt").forEach(MDC::remove);
            }
        }
    }

    /** A virtual thread is cheap, so each call gets a new one. */
    private static final class Virtual extends HandlerThreads {

        private final ThreadFactory threads;

        /** Uses reflection, because the build targets Java 17. */
        Virtual() throws ReflectiveOperationException {
            Class<?> type = Class.forName("java.lang.Thread$Builder");
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            type.getMethod("name", String.class, long.class).invoke(builder, NAME, 1L);
            type.getMethod("inheritInheritableThreadLocals", boolean.class).invoke(builder, false);
            ThreadFactory virtual = (ThreadFactory) type.getMethod("factory").invoke(builder);
            ClassLoader classLoader = Thread.currentThread().getContextClassLoader();
            threads = work -> {
                Thread thread = virtual.newThread(work);
                thread.setContextClassLoader(classLoader);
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
     * Reuses platform threads, because starting one costs more than all the rest of a fast job. The JDK cannot list a
     * thread's thread-locals, so this class reads the thread's internal table to remove them.
     */
    private static final class Pooled extends HandlerThreads {

        private final ClassLoader classLoader = Thread.currentThread().getContextClassLoader();
        private final Executor pool;
        private final MethodHandle getObject;
        private final long localsOffset;
        private final long inheritedOffset;
        private final long tableOffset;

        Pooled() throws ReflectiveOperationException {
            Class<?> type = Class.forName("sun.misc.Unsafe");
            Field instance = type.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            Object unsafe = instance.get(null);
            Method offsetOf = type.getMethod("objectFieldOffset", Field.class);
            Field ofThread = Thread.class.getDeclaredField("threadLocals");
            localsOffset = (long) offsetOf.invoke(unsafe, ofThread);
            inheritedOffset = (long) offsetOf.invoke(unsafe, Thread.class.getDeclaredField("inheritableThreadLocals"));
            tableOffset = (long) offsetOf.invoke(unsafe, ofThread.getType().getDeclaredField("table"));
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
            removeAll(read(thread, localsOffset));
            removeAll(read(thread, inheritedOffset));
            thread.setContextClassLoader(classLoader);
            try {
                call.run();
            } finally {
                if (!name.equals(thread.getName())) {
                    thread.setName(name);
                }
            }
        }

        private void removeAll(@Nullable Object map) {
            if (map != null && read(map, tableOffset) instanceof Reference<?>[] entries) {
                // The loop runs over a copy, because a removal moves other entries.
                for (Reference<?> entry : entries.clone()) {
                    if (entry != null
                            && entry.get() instanceof ThreadLocal<?> threadLocal
                            && !belongsToJdk(threadLocal)) {
                        threadLocal.remove();
                    }
                }
            }
        }

        /** The JDK's thread-locals stay. Without its cache of socket buffers, each job would allocate native memory. */
        private static boolean belongsToJdk(ThreadLocal<?> threadLocal) {
            Class<?> type = threadLocal.getClass();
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

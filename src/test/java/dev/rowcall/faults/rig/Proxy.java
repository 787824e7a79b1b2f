package dev.rowcall.faults.rig;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import org.apache.commons.io.IOUtils;

/** The network between one client and PostgreSQL. It knows the protocol's frames, and so where a transaction ends. */
public final class Proxy implements AutoCloseable {
    private final Set<Link> links = ConcurrentHashMap.newKeySet();
    private final AtomicReference<Trap> loss = new AtomicReference<>();
    private final ServerSocket listener;
    private final IntSupplier target;
    private final UnaryOperator<String> statements;
    private volatile Trap stall;
    private volatile boolean refusing;
    private volatile Duration delay = Duration.ZERO;

    /** The text of each statement passes through {@code statements}. */
    Proxy(IntSupplier target, UnaryOperator<String> statements) throws IOException {
        this.listener = new ServerSocket(Programs.freePort(), 200, InetAddress.getLoopbackAddress());
        this.target = target;
        this.statements = statements;
        inBackground(
                () -> {
                    while (true) {
                        Link link = new Link(listener.accept());
                        link.pump(link::open);
                    }
                },
                this::close);
    }

    int port() {
        return listener.getLocalPort();
    }

    /** Closes all connections, and any new one until {@link #mend}. */
    public void cut() {
        refusing = true;
        links.forEach(Link::close);
    }

    /** Holds up each burst, in either direction, until {@link #mend}. */
    public void delay(Duration each) {
        delay = each;
    }

    public void mend() {
        refusing = false;
        delay = Duration.ZERO;
    }

    /** The open connections forward nothing any more, not even their end. New ones work. Running the answer closes the old. */
    public Runnable silence() {
        List<Link> old = List.copyOf(links);
        old.forEach(link -> link.silent = true);
        return () -> old.forEach(Link::close);
    }

    /** Lets the next transaction whose answers hold this text end, and closes its connection before the client hears of that. */
    public CompletableFuture<Void> loseEndOfTransactionWith(String text) {
        Trap next = new Trap(text, new CompletableFuture<>());
        loss.set(next);
        return next.sprung();
    }

    /** Stops reading from the server, as a frozen or vanished client does, at the first answer that holds this text. */
    public CompletableFuture<Void> stopReadingAt(String text) {
        Trap next = new Trap(text, new CompletableFuture<>());
        stall = next;
        return next.sprung();
    }

    @Override
    public void close() {
        cut();
        IOUtils.closeQuietly(listener);
    }

    private static void inBackground(Work work, Runnable afterwards) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (IOException | InterruptedException closed) {
                        afterwards.run();
                    }
                },
                "proxy");
        thread.setDaemon(true);
        thread.start();
    }

    private interface Work {
        void run() throws IOException, InterruptedException;
    }

    private record Trap(String text, CompletableFuture<Void> sprung) {
        boolean isIn(byte[] body) {
            return new String(body, StandardCharsets.ISO_8859_1).contains(text);
        }
    }

    private final class Link {
        final Socket client;
        final Socket server = new Socket();
        final CompletableFuture<Void> closed = new CompletableFuture<>();
        volatile boolean silent;
        private Trap marked;

        Link(Socket client) {
            this.client = client;
        }

        void pump(Work work) {
            inBackground(work, () -> {
                if (!silent) {
                    close();
                }
            });
        }

        void open() throws IOException, InterruptedException {
            links.add(this);
            if (refusing) {
                throw new ConnectException("cut");
            }
            server.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), target.getAsInt()));
            server.setTcpNoDelay(true);
            client.setTcpNoDelay(true);
            // Only the first frame has no type.
            int length = new DataInputStream(client.getInputStream()).readInt();
            server.getOutputStream()
                    .write(ByteBuffer.allocate(length)
                            .putInt(length)
                            .put(client.getInputStream().readNBytes(length - Integer.BYTES))
                            .array());
            pump(() -> forward(server, client));
            forward(client, server);
        }

        private void forward(Socket from, Socket to) throws IOException, InterruptedException {
            DataInputStream in = new DataInputStream(new BufferedInputStream(from.getInputStream(), 1 << 16));
            DataOutputStream out = new DataOutputStream(new BufferedOutputStream(to.getOutputStream(), 1 << 16));
            while (true) {
                byte type = in.readByte();
                byte[] body = new byte[in.readInt() - Integer.BYTES];
                in.readFully(body);
                if (silent) {
                    continue;
                }
                if (from == server) {
                    stallIfAsked(body);
                    loseIfAsked(type, body);
                } else if (type == 'P') {
                    body = statements
                            .apply(new String(body, StandardCharsets.ISO_8859_1))
                            .getBytes(StandardCharsets.ISO_8859_1);
                }
                out.writeByte(type);
                out.writeInt(body.length + Integer.BYTES);
                out.write(body);
                if (in.available() == 0) {
                    TimeUnit.NANOSECONDS.sleep(delay.toNanos());
                    out.flush();
                }
            }
        }

        private void stallIfAsked(byte[] body) {
            Trap asked = stall;
            if (asked != null && asked.isIn(body) && asked.sprung().complete(null)) {
                // Or the worker's own timeout would close the server's side too.
                silent = true;
                closed.join();
            }
        }

        private void loseIfAsked(byte type, byte[] body) throws IOException {
            Trap asked = loss.get();
            if (asked != null && asked.isIn(body)) {
                marked = asked;
            }
            boolean transactionHasEnded = type == 'Z' && body[0] == 'I';
            if (transactionHasEnded && marked != null && loss.compareAndSet(marked, null)) {
                marked.sprung().complete(null);
                throw new IOException("lost on purpose");
            }
        }

        void close() {
            links.remove(this);
            closed.complete(null);
            IOUtils.closeQuietly(client, server);
        }
    }
}

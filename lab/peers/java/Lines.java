import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;

/** The chapters' line server, on Java NIO: one selector, and a state machine for each client. */
public final class Lines {
  private static final int MAX_LINE = (64 << 10) + "\r\n".length();
  private static final int MAX_MILLIS = 10_000;
  private static final Pattern VERB = Pattern.compile("(?i)\\s*(sleep|block|spin)\\s+(\\d+)\\s*");
  private static final ByteBuffer SCRATCH = ByteBuffer.allocate(16 << 10);
  private static final ScheduledExecutorService TIMER = Executors.newScheduledThreadPool(1);
  private static final ExecutorService POOL = Executors.newCachedThreadPool();
  /** Clients whose slow work another thread has finished. */
  private static final Queue<Lines> RESUMED = new ConcurrentLinkedQueue<>();

  private final SocketChannel channel;
  private final SelectionKey key;
  /** Latin-1 gives one character for each byte, so any line survives the round trip. */
  private final StringBuilder pending = new StringBuilder();
  private ByteBuffer reply = ByteBuffer.allocate(0);
  private boolean hasEnded;

  public static void main(String[] args) throws IOException {
    String addr = args.length == 2 && args[0].equals("--addr") ? args[1] : "127.0.0.1:7878";
    String host = addr.substring(0, addr.lastIndexOf(':'));
    var wanted = new InetSocketAddress(host, Integer.parseInt(addr.substring(host.length() + 1)));
    var listener = ServerSocketChannel.open().bind(wanted, 4096);
    var selector = Selector.open();
    listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
    System.out.println("listening on " + host + ":" + listener.socket().getLocalPort());
    while (true) {
      selector.select(key -> {
        if (key.attachment() instanceof Lines client) client.resume();
        else accept(listener, selector);
      });
      while (!RESUMED.isEmpty()) RESUMED.remove().resume();
    }
  }

  private static void accept(ServerSocketChannel listener, Selector selector) {
    try {
      for (SocketChannel channel; (channel = listener.accept()) != null; ) {
        new Lines(channel, selector);
      }
    } catch (IOException outOfDescriptors) {
      LockSupport.parkNanos(10_000_000);
    }
  }

  private Lines(SocketChannel channel, Selector selector) throws IOException {
    this.channel = channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    key = channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, this);
  }

  private void resume() {
    try {
      key.interestOps(advance());
    } catch (IOException endOrReset) {
      try {
        channel.close();
      } catch (IOException ignored) {
        // The descriptor is gone either way.
      }
    }
  }

  /** Goes as far as it can without waiting, and returns what to wait for. */
  private int advance() throws IOException {
    for (boolean hasRead = false; ; ) {
      if (reply.hasRemaining()) channel.write(reply);
      if (reply.hasRemaining()) return SelectionKey.OP_WRITE;
      String line = nextLine();
      if (line != null) {
        if (!answer(line)) return 0;
      } else if (hasEnded) {
        throw new IOException("finished");
      } else if (hasRead) {
        return SelectionKey.OP_READ;
      } else {
        hasEnded = channel.read(SCRATCH.clear()) < 0;
        pending.append(ISO_8859_1.decode(SCRATCH.flip()));
        hasRead = true;
      }
    }
  }

  private String nextLine() {
    int end = pending.indexOf("\n") + 1;
    if ((end > 0 ? end : pending.length()) > MAX_LINE) {
      hasEnded = true;
      pending.setLength(0);
      return "error: a line may have at most " + MAX_LINE + " bytes\n";
    }
    if (end == 0 && hasEnded) end = pending.length();
    String line = pending.substring(0, end);
    pending.delete(0, end);
    return end == 0 ? null : line;
  }

  /** Sets the reply, and returns whether it may be sent now. */
  private boolean answer(String line) {
    reply = ISO_8859_1.encode(line);
    var words = VERB.matcher(line);
    if (!words.matches()) return true;
    if (Double.parseDouble(words.group(2)) > MAX_MILLIS) {
      reply = ISO_8859_1.encode("error: MS may be at most " + MAX_MILLIS + "\n");
      return true;
    }
    long nanos = Long.parseLong(words.group(2)) * 1_000_000;
    Runnable wake = () -> {
      RESUMED.add(this);
      key.selector().wakeup();
    };
    switch (words.group(1).toLowerCase(Locale.ROOT)) {
      case "sleep" -> TIMER.schedule(wake, nanos, TimeUnit.NANOSECONDS);
      case "block" -> POOL.submit(() -> {
        TimeUnit.NANOSECONDS.sleep(nanos);
        wake.run();
        return null;
      });
      default -> {
        var clock = ManagementFactory.getThreadMXBean();
        long end = clock.getCurrentThreadCpuTime() + nanos;
        while (clock.getCurrentThreadCpuTime() < end) Thread.onSpinWait();
        return true;
      }
    }
    return false;
  }
}

package dexlathe;

import android.net.TrafficStats;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.CookieHandler;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.net.URL;
import java.util.HashMap;
import java.util.List;

/** A field build's thread that sends captures. It lives only while some wait. The recorder says what and when. */
final class Uploader implements Runnable {
  private static final int TIMEOUT_MS = 20_000;
  private static final int REPLY_BYTES = 4096;
  private static final int AT_EXIT_MS = 1000;

  /** Lets an app start undisturbed, and lets the framework install its network security configuration. */
  private static final long AFTER_START_MS = 3000;

  /** Marks our share of the app's traffic, and keeps StrictMode from reporting an untagged socket. */
  private static final int TRAFFIC_TAG = 0xD1F1;

  private static final String TYPE = "application/gzip";

  /** The usual one names the device. */
  private static final String AGENT = "dexlathe";

  static volatile String url;

  /** The latest thread, and whether it will still see a new capture. */
  private static Thread thread;

  private static boolean isAlive;
  private static boolean isExiting;
  private static boolean hasWaitedForStart;

  private final int timeoutMs;

  private Uploader(int timeoutMs) {
    this.timeoutMs = timeoutMs;
  }

  static synchronized void wake() {
    if (isAlive || isExiting || FieldRecorder.delay() < 0) return;
    thread = Threads.spawn(new Uploader(TIMEOUT_MS), "dexlathe upload");
    isAlive = true;
  }

  /** Ends the thread, and starts no other: a runtime that is shutting down would refuse it. */
  static void stop() throws InterruptedException {
    Thread last;
    synchronized (Uploader.class) {
      isExiting = true;
      last = thread;
      Uploader.class.notifyAll();
    }
    if (last != null) last.join(AT_EXIT_MS);
  }

  /** Sends what it can in a short while, on this thread. */
  static void sendBeforeExit() {
    Uploader hasty = new Uploader(AT_EXIT_MS);
    long end = Threads.nowMs() + AT_EXIT_MS;
    for (boolean sent = true; sent && Threads.nowMs() < end; ) sent = hasty.send();
  }

  /** Waits at least `leastMs`, and until an attempt is due. Returns false if the thread must end instead. */
  private static synchronized boolean awaitTurn(long leastMs) throws InterruptedException {
    if (leastMs > 0 && !isExiting) Uploader.class.wait(leastMs);
    long delay;
    while ((delay = isExiting ? -1 : FieldRecorder.delay()) > 0) Uploader.class.wait(delay);
    isAlive = delay == 0;
    return isAlive;
  }

  @Override
  public void run() {
    try {
      long pause = FieldBuild.isInstalled() && !hasWaitedForStart ? AFTER_START_MS : 0;
      hasWaitedForStart = true;
      if (FieldBuild.isInstalled()) TrafficStats.setThreadStatsTag(TRAFFIC_TAG);
      // If the state cannot be written, an attempt stays due and yet there is nothing to send.
      while (awaitTurn(pause)) pause = send() ? 0 : TIMEOUT_MS;
    } catch (Throwable failure) {
      // An exception that left this thread would end the app. The next capture starts another.
      synchronized (Uploader.class) {
        isAlive = false;
      }
    }
  }

  /** Says whether there was a capture to try. */
  private boolean send() {
    byte[] capture = FieldRecorder.next();
    if (capture != null) FieldRecorder.answered(post(capture));
    return capture != null;
  }

  /** Gives the status, or zero if there was no reply. */
  private int post(byte[] capture) {
    try {
      return url.startsWith("https:") ? postSecurely(capture) : postToLoopback(capture);
    } catch (IOException | RuntimeException unreachable) {
      return 0;
    }
  }

  /** A connection always sends the cookies that the app has for its address, and they may identify the user. */
  private static boolean hasCookies() throws IOException {
    CookieHandler jar = CookieHandler.getDefault();
    if (jar == null) return false;
    for (List<String> values : jar.get(URI.create(url), new HashMap<String, List<String>>()).values()) {
      if (!values.isEmpty()) return true;
    }
    return false;
  }

  private int postSecurely(byte[] capture) throws IOException {
    if (hasCookies()) return 0;
    HttpURLConnection connection = (HttpURLConnection) new URL(url).openConnection();
    try {
      connection.setConnectTimeout(timeoutMs);
      connection.setReadTimeout(timeoutMs);
      connection.setInstanceFollowRedirects(false);
      connection.setUseCaches(false);
      connection.setDoOutput(true);
      connection.setFixedLengthStreamingMode(capture.length);
      connection.setRequestProperty("Content-Type", TYPE);
      connection.setRequestProperty("User-Agent", AGENT);
      OutputStream out = connection.getOutputStream();
      out.write(capture);
      out.close();
      int status = connection.getResponseCode();
      if (status == HttpURLConnection.HTTP_OK) FieldBuild.reply(read(connection.getInputStream()));
      return status;
    } finally {
      connection.disconnect();
    }
  }

  /** Android's HTTP client refuses clear text to most apps, even on loopback, and a bare runtime has none. */
  private int postToLoopback(byte[] capture) throws IOException {
    URI target = URI.create(url);
    InetAddress host = InetAddress.getByName(target.getHost());
    if (!host.isLoopbackAddress()) return 0;
    Socket socket = new Socket(Proxy.NO_PROXY);
    try {
      socket.connect(new InetSocketAddress(host, target.getPort() < 0 ? 80 : target.getPort()), timeoutMs);
      socket.setSoTimeout(timeoutMs);
      socket.setTcpNoDelay(true);
      String path = target.getRawPath() + (target.getRawQuery() == null ? "" : "?" + target.getRawQuery());
      // With version 1.0, the reply is not chunked, and ends with the connection.
      String head = "POST " + path + " HTTP/1.0\r\nHost: " + target.getRawAuthority() + "\r\nUser-Agent: " + AGENT;
      head += "\r\nContent-Type: " + TYPE + "\r\nContent-Length: " + capture.length + "\r\n\r\n";
      socket.getOutputStream().write(head.getBytes("ISO-8859-1"));
      socket.getOutputStream().write(capture);
      String reply = read(socket.getInputStream());
      int status = reply.startsWith("HTTP/1.") ? Integer.parseInt(reply.substring(9, 12)) : 0;
      int body = reply.indexOf("\r\n\r\n");
      if (status == HttpURLConnection.HTTP_OK && body >= 0) FieldBuild.reply(reply.substring(body));
      return status;
    } finally {
      socket.close();
    }
  }

  private String read(InputStream in) throws IOException {
    byte[] bytes = new byte[REPLY_BYTES];
    int length = 0;
    for (long end = Threads.nowMs() + timeoutMs; length < bytes.length && Threads.nowMs() < end; ) {
      int count = in.read(bytes, length, bytes.length - length);
      if (count < 0) break;
      length += count;
    }
    return new String(bytes, 0, length, "ISO-8859-1");
  }
}

package dexlathe;

import android.net.TrafficStats;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.net.URL;

/** A field build's thread that sends captures. It lives only while some wait. The recorder says what and when. */
final class Uploader implements Runnable {
  private static final int TIMEOUT_MS = 20_000;
  private static final int REPLY_BYTES = 4096;
  private static final long AT_EXIT_MS = 1000;

  /** Lets an app start undisturbed, and lets the framework install its network security configuration. */
  private static final long AFTER_START_MS = 3000;

  /** Marks our share of the app's traffic, and keeps StrictMode from reporting an untagged socket. */
  private static final int TRAFFIC_TAG = 0xD1F1;

  private static final String TYPE = "application/gzip";

  /** The usual one names the device. */
  private static final String AGENT = "dexlathe";

  static volatile String url;

  /** Whether the thread lives, and whether it is doing anything but waiting to try again. */
  private static boolean isAlive, isBusy;

  private static boolean hasWaitedForStart;

  private Uploader() {}

  static synchronized void wake() {
    if (isAlive || FieldRecorder.delay() < 0) return;
    Threads.spawn(new Uploader(), "dexlathe upload");
    isAlive = isBusy = true;
  }

  /** Lets a program that is about to exit send what it can. */
  static synchronized void awaitBriefly() throws InterruptedException {
    long end = System.nanoTime() / 1_000_000 + AT_EXIT_MS;
    for (long left; isBusy && (left = end - System.nanoTime() / 1_000_000) > 0; ) Uploader.class.wait(left);
  }

  /** Gives how long to wait before the next attempt. If that is negative, the thread must end. */
  private static synchronized long plan(boolean mustEnd) {
    long delay = mustEnd ? -1 : FieldRecorder.delay();
    isAlive = delay >= 0;
    isBusy = delay == 0;
    Uploader.class.notifyAll();
    return delay;
  }

  @Override
  public void run() {
    try {
      if (FieldBuild.isInstalled()) {
        TrafficStats.setThreadStatsTag(TRAFFIC_TAG);
        if (!hasWaitedForStart) Threads.sleep(AFTER_START_MS);
        hasWaitedForStart = true;
      }
      for (long delay; (delay = plan(false)) >= 0; ) {
        byte[] capture = delay == 0 ? FieldRecorder.next() : null;
        if (capture != null) {
          FieldRecorder.answered(post(capture));
        } else {
          // If the state cannot be written, the delay stays at zero.
          Threads.sleep(delay == 0 ? TIMEOUT_MS : delay);
        }
      }
    } catch (Throwable failure) {
      // An exception that left this thread would end the app. The next capture starts another.
      plan(true);
    }
  }

  /** Gives the status, or zero if there was no reply. */
  private static int post(byte[] capture) {
    try {
      return url.startsWith("https:") ? postSecurely(capture) : postToLoopback(capture);
    } catch (IOException | RuntimeException unreachable) {
      return 0;
    }
  }

  private static int postSecurely(byte[] capture) throws IOException {
    HttpURLConnection connection = (HttpURLConnection) new URL(url).openConnection();
    try {
      connection.setConnectTimeout(TIMEOUT_MS);
      connection.setReadTimeout(TIMEOUT_MS);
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
  private static int postToLoopback(byte[] capture) throws IOException {
    URI target = URI.create(url);
    InetAddress host = InetAddress.getByName(target.getHost());
    if (!host.isLoopbackAddress()) return 0;
    Socket socket = new Socket(Proxy.NO_PROXY);
    try {
      socket.connect(new InetSocketAddress(host, target.getPort() < 0 ? 80 : target.getPort()), TIMEOUT_MS);
      socket.setSoTimeout(TIMEOUT_MS);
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

  private static String read(InputStream in) throws IOException {
    byte[] bytes = new byte[REPLY_BYTES];
    int length = 0;
    for (int count; length < bytes.length && (count = in.read(bytes, length, bytes.length - length)) >= 0; ) {
      length += count;
    }
    return new String(bytes, 0, length, "ISO-8859-1");
  }
}

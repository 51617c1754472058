package android.os;

import android.util.Printer;
import java.util.concurrent.LinkedBlockingDeque;

/** A stand-in, which reads its printer once for each message, as Android does. */
public class Looper {
  private static Looper main;

  final LinkedBlockingDeque<Message> queue = new LinkedBlockingDeque<>();
  private final Thread thread = Thread.currentThread();
  private Printer mLogging;

  public static void prepareMainLooper() {
    main = new Looper();
  }

  public static Looper getMainLooper() {
    return main;
  }

  public static void loop() throws InterruptedException {
    while (true) {
      Message message = main.queue.take();
      Printer printer = main.mLogging;
      if (printer != null) printer.println(">>>>> Dispatching to " + message.target + " " + message.callback + ": 0");
      message.callback.run();
      if (printer != null) printer.println("<<<<< Finished to " + message.target + " " + message.callback);
    }
  }

  public Thread getThread() {
    return thread;
  }

  public void setMessageLogging(Printer printer) {
    mLogging = printer;
  }
}

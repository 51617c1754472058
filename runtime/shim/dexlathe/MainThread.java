package dexlathe;

import android.content.Context;
import android.os.Build;
import android.os.Handler;
import android.os.Looper;
import android.os.Message;

/**
 * Watches an installed app's main thread. A thread of our own pings it, and notes a hang when no answer comes.
 * That also catches what is in no message, such as input events and idle handlers.
 */
final class MainThread implements Runnable {
  static final long PING_EVERY_MS = 500;
  private static final long TICK_MS = 250;
  private static final long HANG_MS = 2000;

  private static volatile MainThread watcher;

  private final Handler handler;
  private final Thread thread;
  private final Journal journal;
  private final Launch launch;
  private final Messages messages;

  /** When the last ping was answered, on the clock of nanoTime. */
  private volatile long answeredAt;

  private volatile boolean answered;

  private volatile boolean hasContext;

  /** Set once, until the watchdog has looked up why the last run ended. */
  private volatile Context newContext;

  private MainThread(Looper looper, Journal journal, boolean timeMessages) {
    handler = new Handler(looper);
    thread = looper.getThread();
    this.journal = journal;
    launch = Launch.begin(handler, journal);
    journal.open(thread);
    messages = timeMessages ? Messages.of(looper, journal) : null;
  }

  /** Called once, as the recorder starts. */
  static void watch(Settings settings, Journal journal) {
    Looper looper = Looper.getMainLooper();
    if (looper == null) return;
    boolean timeMessages = !settings.option("messages").equals("off");
    MainThread made = new MainThread(looper, journal, timeMessages);
    // Otherwise a gate would take the lack of slow frames for a pass.
    if (timeMessages && made.messages == null && settings.option("field").isEmpty()) Probes.condition("messages", "off");
    watcher = made;
    adopt(journal.findContext());
    // The message in progress binds the app, which may set a printer of its own there.
    made.handler.postAtFrontOfQueue(made);
    Threads.spawn(made.new Watchdog(), "dexlathe");
  }

  /** Takes the first Context that is not null. */
  static void adopt(Context context) {
    MainThread main = watcher;
    if (main == null || context == null || main.hasContext) return;
    main.hasContext = true;
    try {
      main.newContext = context;
      main.launch.follow(context);
      main.journal.adopted(context);
    } catch (Throwable unwatched) {
      // The app runs on either way.
    }
  }

  /** Answers a ping, on the main thread. */
  @Override
  public void run() {
    answeredAt = System.nanoTime();
    answered = true;
    try {
      if (messages != null) messages.listen();
      if (!hasContext && Spans.inStartup()) adopt(journal.findContext());
      launch.check();
    } catch (Throwable unwatched) {
      // The app runs on either way.
    }
  }

  private final class Watchdog implements Runnable {
    @Override
    public void run() {
      while (true) {
        try {
          awaitAnswer();
          Context context = newContext;
          newContext = null;
          if (context != null && Build.VERSION.SDK_INT >= 30) LastExit.note(context, journal);
          long rest = journal.restMs(launch.isInUse());
          if (rest < 0) return;
          Threads.sleep(rest);
          if (!ping()) return;
        } catch (VirtualMachineError noRoom) {
          Threads.sleep(PING_EVERY_MS);
        } catch (Throwable unwatched) {
          // An exception that left this thread would end the app.
          return;
        }
      }
    }

    private boolean ping() {
      Message ping = Message.obtain(handler, MainThread.this);
      // A barrier, which waits for the display, holds back other messages.
      if (Build.VERSION.SDK_INT >= 22) ping.setAsynchronous(true);
      answered = false;
      // A thread that is merely behind with its queue does not hang.
      return handler.sendMessageAtFrontOfQueue(ping);
    }

    private void awaitAnswer() {
      long since = System.nanoTime();
      // Counting our own sleeps leaves out time for which the whole process was frozen.
      for (long waited = 0; !answered && waited < HANG_MS; waited += TICK_MS) Threads.sleep(TICK_MS);
      if (answered) return;
      if (messages != null) since = messages.earlierOf(since);
      StackTraceElement[] stack = thread.getStackTrace();
      if (answered) return;
      // The capture is kept up to date, since the system may kill the app at any moment.
      journal.hangBegan(System.nanoTime() - since, stack);
      for (; !answered; Threads.sleep(TICK_MS)) journal.hangWentOn(System.nanoTime() - since, true);
      journal.hangWentOn(answeredAt - since, false);
    }
  }
}

package dexlathe;

import android.os.Build;
import android.os.Looper;
import android.os.StrictMode;
import android.util.Printer;
import java.lang.reflect.Field;

/**
 * Times the main thread's messages, by the line that Looper prints before and after each.
 *
 * <p>Looper has room for one printer. Whenever the app puts its own there, we put one of ours around it.
 */
final class Messages {
  private static final String BEGIN = ">>>>> Dispatching to ";
  private static final String END = "<<<<< Finished to ";

  private final Looper looper;
  private final Field slot;
  private final Journal journal;

  /** The first line of the message in progress, or null. */
  private volatile String current;

  private volatile long began;

  /** Whether a line is on its way through the app's printer. */
  private boolean forwarding;

  /** Whether that printer calls one of ours, as one does that wraps whichever it finds. */
  private boolean wrapped;

  private Messages(Looper looper, Field slot, Journal journal) {
    this.looper = looper;
    this.slot = slot;
    this.journal = journal;
  }

  /** Gives null if the app's printer cannot be seen, since we might then replace it. */
  static Messages of(Looper looper, Journal journal) {
    StrictMode.VmPolicy theirs = Build.VERSION.SDK_INT >= 28 ? HiddenApi.permit() : null;
    try {
      // There is no getter. Apps of every target level may use this field (@UnsupportedAppUsage).
      Field slot = Looper.class.getDeclaredField("mLogging");
      slot.setAccessible(true);
      return new Messages(looper, slot, journal);
    } catch (NoSuchFieldException hidden) {
      return null;
    } finally {
      if (theirs != null) StrictMode.setVmPolicy(theirs);
    }
  }

  /** Makes sure that the next message is timed. Only for the main thread. */
  void listen() throws IllegalAccessException {
    Printer theirs = (Printer) slot.get(looper);
    // Two parties that each kept wrapping the other would build a chain without end.
    if (theirs instanceof Tap || wrapped && theirs != null) return;
    wrapped = false;
    looper.setMessageLogging(new Tap(theirs));
  }

  /** The start of the message in progress, if that came before `moment`. */
  long earlierOf(long moment) {
    long start = current == null ? moment : began;
    return start - moment < 0 ? start : moment;
  }

  private final class Tap implements Printer {
    private final Printer theirs;

    Tap(Printer theirs) {
      this.theirs = theirs;
    }

    @Override
    public void println(String line) {
      // The app may have taken this object to another thread's looper.
      if (Thread.currentThread() != looper.getThread()) {
        if (theirs != null) theirs.println(line);
        return;
      }
      boolean outermost = !forwarding;
      wrapped |= forwarding;
      if (outermost && line != null && line.startsWith(END)) end();
      forwarding = true;
      try {
        if (theirs != null) theirs.println(line);
      } finally {
        forwarding = !outermost;
      }
      if (outermost && line != null && line.startsWith(BEGIN)) begin(line);
    }
  }

  private void begin(String line) {
    try {
      journal.messageBegan();
      began = System.nanoTime();
      current = line;
    } catch (Throwable unrecorded) {
      // The app runs on either way.
    }
  }

  private void end() {
    long took = System.nanoTime() - began;
    String line = current;
    current = null;
    try {
      if (line != null) journal.messageEnded(took, line);
      listen();
    } catch (Throwable unrecorded) {
      // The app runs on either way.
    }
  }

  static boolean isFrame(String line) {
    return line.contains("android.view.Choreographer$FrameHandler");
  }

  /**
   * The classes in "Handler (CLASS) {HASH} CALLBACK: WHAT", and the number. The rest is from the app's
   * toString methods, and may hold its user's data.
   */
  static String describe(String line) {
    int handler = line.startsWith("Handler (", BEGIN.length()) ? line.indexOf('(') + 1 : BEGIN.length();
    int gap = line.indexOf("} ", handler);
    String callback = gap < 0 ? "null" : name(line, gap + 2);
    String what = callback.equals("null") ? "what=" + line.substring(line.lastIndexOf(' ') + 1) : callback;
    return name(line, handler) + " " + what;
  }

  private static String name(String line, int start) {
    int end = start;
    while (end < line.length() && (line.charAt(end) == '.' || Character.isJavaIdentifierPart(line.charAt(end)))) end++;
    return line.substring(start, end);
  }
}

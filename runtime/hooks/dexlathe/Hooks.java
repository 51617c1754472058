package dexlathe;

import java.util.Arrays;

/**
 * What woven code keeps for each thread.
 *
 * <p>It has no static initialiser. One that failed, for want of stack or memory, would make every later hook
 * throw.
 */
public final class Hooks {
  /** The token of values that there was no memory to keep. */
  private static final int NOT_KEPT = Integer.MAX_VALUE;

  private static volatile ThreadLocal<Hooks> threads;

  private boolean[] running;

  /** A stack of what handlers will need, each with the number of its method. */
  private Object[][] kept = new Object[8][];

  private int[] methods = new int[8];
  private int depth;

  /** The logged calls that are open. */
  CallLog log;

  private Hooks() {}

  static Hooks current() {
    if (threads == null) {
      synchronized (Hooks.class) {
        if (threads == null) threads = new ThreadLocal<>();
      }
    }
    Hooks own = threads.get();
    if (own == null) threads.set(own = new Hooks());
    return own;
  }

  /** This thread's flag for each group of hooks. Woven code sets and clears them without a call, which could fail. */
  public static boolean[] running(int groups) {
    Hooks own = current();
    if (own.running == null) own.running = new boolean[groups];
    return own.running;
  }

  /** Whether no hook of a group is running on this thread. */
  public static boolean isIdle(int group, int groups) {
    return !running(groups)[group];
  }

  /** Keeps values for a method's handler, and returns the token that drops them. */
  public static int keep(int method, Object[] values) {
    Hooks own = current();
    int at = own.depth;
    if (at == own.methods.length) {
      own.kept = Arrays.copyOf(own.kept, 2 * at);
      own.methods = Arrays.copyOf(own.methods, 2 * at);
    }
    own.kept[at] = values;
    own.methods[at] = method;
    own.depth = at + 1;
    return at;
  }

  /** Drops what was kept with a token, and anything that an error has left above it. */
  public static void drop(int token) {
    if (token == NOT_KEPT) return;
    Hooks own = current();
    while (own.depth > token) own.kept[--own.depth] = null;
  }

  /** Drops and returns the latest values of a method, or returns null. */
  public static Object[] take(int method) {
    Hooks own;
    try {
      own = current();
    } catch (OutOfMemoryError nothingKept) {
      return null;
    }
    for (int at = own.depth - 1; at >= 0; at--) {
      if (own.methods[at] != method) continue;
      Object[] values = own.kept[at];
      drop(at);
      return values;
    }
    return null;
  }
}

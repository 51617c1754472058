package dexlathe;

import dalvik.annotation.optimization.CriticalNative;

/**
 * What rewritten code calls.
 *
 * <p>No class that these use has a static initialiser. One that failed, for want of stack or memory, would
 * make every later probe throw.
 */
public final class Probes {
  /** The token of a call that is not recorded. */
  static final int UNRECORDED = Integer.MAX_VALUE;

  // The kinds of event, as in the capture crate's layout.rs.
  static final int STARTUP = 1;
  static final int SLOW_MESSAGE = 2;
  static final int SLOW_FRAME = 3;
  static final int HANG = 4;
  static final int LAST_EXIT = 5;

  /** Whether the native methods are ready. A thread that sees a stale value takes the slow way. */
  static boolean on;

  private Probes() {}

  /** Opens a frame, and returns the token that closes it. */
  public static int enter(int method) {
    int token = on ? nativeEnter(method) : ~method;
    return token >= 0 ? token : Startup.enter(~token);
  }

  /** Closes a frame, and any deeper ones that are still open. Closing it twice does nothing. */
  public static void exit(int token) {
    if (token != UNRECORDED) nativeExit(token);
  }

  /** Closes only the frames that are deeper than this one. */
  public static void caught(int token) {
    if (token != UNRECORDED) nativeCaught(token);
  }

  /** Closes the innermost frame of a method that an exception is leaving, and any deeper ones. */
  public static void thrown(int method) {
    if (on) nativeThrown(method);
  }

  /** Counts an object whose size is in the symbol file. */
  public static void allocate(int site) {
    int answer = on ? nativeAllocate(site) : ~site;
    if (answer < 0) Startup.allocate(~answer);
  }

  /** Counts an array. The site's two low bits hold the logarithm of the element size. */
  public static void allocateArray(int site, int length) {
    if (!on || nativeAllocateArray(site, length) < 0) Startup.allocateArray(site, length);
  }

  // A negative result, the id with its bits flipped, means that nothing was recorded: call attach, then try again.

  @CriticalNative
  static native int nativeEnter(int method);

  @CriticalNative
  static native void nativeExit(int token);

  @CriticalNative
  static native void nativeCaught(int token);

  @CriticalNative
  static native void nativeThrown(int method);

  @CriticalNative
  static native int nativeAllocate(int site);

  @CriticalNative
  static native int nativeAllocateArray(int site, int length);

  /** The library calls this to learn whether the runtime honours the annotation. */
  @CriticalNative
  static native int echo(int value);

  static native boolean open(String folder, long buildHigh, long buildLow, int limit, int estimatedBelow);

  static native void condition(String key, String value);

  static native void dropped(int count);

  /** Gives the thread a tree if it has none. Returns whether it should measure the probes' cost. */
  static native boolean attach(String threadName);

  static native boolean beginBurst();

  static native int stepBurst(int probes);

  /** Makes the pages of a large array a part of the capture. */
  static native void shareFlags(byte[] flags);

  static native void beginSpan(String name);

  static native void renameSpan(String name);

  static native void endSpan();

  static native void exiting();

  /** Notes an event that ends now. Returns its handle, or zero. */
  static native int note(int kind, long durationNs, String text);

  /** Moves the end of an event to now. */
  static native void extend(int event, long durationNs, boolean unfinished);

  /** Gives an event, unless it is zero, what this thread has recorded since its last call of this. */
  static native void excerpt(int event);
}

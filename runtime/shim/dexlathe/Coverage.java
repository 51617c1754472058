package dexlathe;

/**
 * What code with coverage probes stores into.
 *
 * <p>It is the shim's only class with a static initialiser, because ART's own check for that is what keeps
 * a test and a call out of every method. An initialiser that failed would make every later probe
 * throw, so it runs with the app's first code, while the heap and the stack are empty and there is one thread.
 */
public final class Coverage {
  public static final byte[] FLAGS = Flags.array();

  static {
    try {
      Startup.isRecording();
    } catch (Throwable unrecorded) {
      // The app runs on either way.
    }
  }

  private Coverage() {}

  /** Runs the initialiser. */
  public static void start() {}

  /** For a method with too many registers to do this itself. */
  public static void set(int flag) {
    FLAGS[flag] = 1;
  }
}

package dexlathe;

/** Names stretches of a run, for all the threads of the process. Spans nest. */
public final class Spans {
  private static volatile boolean inStartup;

  private Spans() {}

  /** Begins a span within the innermost open one. If that is the start-up, it ends here. */
  public static void begin(String name) {
    if (!Startup.isRecording()) return;
    endStartup(false);
    Probes.beginSpan(name);
  }

  /** Ends the innermost open span, if there is one. */
  public static void end() {
    if (Startup.isRecording() && !inStartup) Probes.endSpan();
  }

  static void beginStartup() {
    Probes.beginSpan("startup");
    inStartup = true;
  }

  static boolean inStartup() {
    return inStartup;
  }

  /** Says whether the span was still open. One that saw no frame must not pass for a start-up. */
  static synchronized boolean endStartup(boolean drawn) {
    if (!inStartup) return false;
    inStartup = false;
    if (!drawn) Probes.renameSpan("start without a frame");
    Probes.endSpan();
    return true;
  }
}

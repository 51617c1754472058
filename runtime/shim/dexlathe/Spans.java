package dexlathe;

/** Names stretches of a run, for all the threads of the process. Spans nest. */
public final class Spans {
  private Spans() {}

  /** Begins a span within the innermost open one. */
  public static void begin(String name) {
    if (Startup.isRecording()) Probes.beginSpan(name);
  }

  /** Ends the innermost open span, if there is one. */
  public static void end() {
    if (Startup.isRecording()) Probes.endSpan();
  }
}

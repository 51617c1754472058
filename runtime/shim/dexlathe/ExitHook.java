package dexlathe;

/** Tells the recorder of System.exit, at which ART skips the C library's exit handlers. */
final class ExitHook implements Runnable {
  private ExitHook() {}

  static void add() {
    add(new ExitHook());
  }

  static void add(Runnable hook) {
    try {
      // The app may destroy any other group, and the hook could then not start.
      ThreadGroup top = Thread.currentThread().getThreadGroup();
      while (top.getParent() != null) top = top.getParent();
      Runtime.getRuntime().addShutdownHook(new Thread(top, hook, "dexlathe exit"));
    } catch (Throwable tooLate) {
      // The capture then ends at the last probe.
    }
  }

  @Override
  public void run() {
    Probes.exiting();
  }
}

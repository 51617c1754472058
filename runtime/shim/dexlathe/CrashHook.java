package dexlathe;

/** Saves a capture for an uncaught exception, then hands it on. Its message, which may be personal, is not read. */
final class CrashHook implements Thread.UncaughtExceptionHandler {
  /** A chain of causes may be a circle. */
  private static final int CAUSES = 16;

  private final Thread.UncaughtExceptionHandler next = Thread.getDefaultUncaughtExceptionHandler();

  private CrashHook() {}

  static void add() {
    Thread.setDefaultUncaughtExceptionHandler(new CrashHook());
  }

  @Override
  public void uncaughtException(Thread thread, Throwable failure) {
    try {
      // The framework wraps what an activity throws.
      Throwable first = failure;
      for (int depth = 0; depth < CAUSES && first.getCause() != null; depth++) first = first.getCause();
      FieldRecorder.crash(first.getClass().getName(), FieldRecorder.text(first.getStackTrace(), 0));
      Clerk.save();
    } catch (Throwable unsaved) {
      // The app's own failure comes first.
    }
    if (next != null) {
      next.uncaughtException(thread, failure);
    } else if (!(failure instanceof ThreadDeath)) {
      // What ThreadGroup does when there is no handler.
      System.err.print("Exception in thread \"" + thread.getName() + "\" ");
      failure.printStackTrace(System.err);
    }
  }
}

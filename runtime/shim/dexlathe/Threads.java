package dexlathe;

/** What the shim's own threads share. */
final class Threads {
  private Threads() {}

  /** Starts a thread that never keeps the process alive. */
  static Thread spawn(Runnable work, String name) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  static long nowMs() {
    return System.nanoTime() / 1_000_000;
  }

  static void sleep(long ms) {
    try {
      Thread.sleep(ms);
    } catch (InterruptedException byTheApp) {
      // It was not meant for us.
    }
  }
}

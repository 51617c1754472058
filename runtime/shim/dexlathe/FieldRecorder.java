package dexlathe;

/** The recorder's side of a field build. A result of true from the run's methods means: wake the clerk. */
final class FieldRecorder {
  // What `hear` takes, as in the recorder's run.rs.
  static final int HIDDEN = 1;
  static final int SHORT_OF_MEMORY = 2;
  static final int EXITING = 3;

  /** As in the recorder's limits.rs. */
  private static final int FRAMES = 192;

  private FieldRecorder() {}

  /** A stack as the recorder takes it. It keeps only hashes. */
  static String text(StackTraceElement[] frames, int skipped) {
    StringBuilder text = new StringBuilder();
    for (int at = skipped; at < Math.min(frames.length, skipped + FRAMES); at++) {
      text.append(frames[at].getClassName()).append(';').append(frames[at].getMethodName()).append(';');
      text.append(frames[at].getLineNumber()).append(';');
    }
    return text.toString();
  }

  static native boolean open(
      String folder,
      long buildHigh,
      long buildLow,
      int versionCode,
      int api,
      String maker,
      String model,
      int firstRate,
      boolean needsConsent,
      boolean uploads,
      long clockOffsetMs);

  /** Begins to record, if a run that drew this lot out of a million should. */
  static native boolean begin(int lot, boolean isWhole);

  static native boolean consent(boolean isGiven);

  // The run.

  static native void sample(String mainStack, long busyNs);

  static native boolean message(long tookNs, boolean isFrame);

  static native boolean hang(long ns, boolean unfinished);

  static native boolean launched(long ns);

  /** Takes the reason why the run before ended. */
  static native boolean exited(int reason);

  static native boolean hear(int news);

  static native void crash(String exception, String stack);

  /** Gives, from the top: a bit that asks for `reached`, 15 with the slot plus one, and 16 with the next interval. */
  static native int sampled(int site, int arrayBytes);

  static native void reached(int site, String stack);

  static native void freed(int slot);

  static native void heap(long used, long limit, long collections, long blockingCollections, long collectionMs);

  /** Counts the survivors of a full collection. */
  static native void census();

  // Saving.

  /** The milliseconds until `compose` is worth calling, or -1 once recording has stopped. */
  static native long rest();

  /** A capture to compress and `save`, or null. */
  static native byte[] compose();

  /** Says whether that has added to the queue. */
  static native boolean save(byte[] gzip);

  /** A check-in, to compress and `ask` with. It is queued only if one is due. */
  static native byte[] question();

  static native void ask(byte[] gzip);

  // Sending.

  /** The milliseconds until `next` is worth calling, or -1 if nothing is to be sent. */
  static native long delay();

  /** A capture to send, or null. */
  static native byte[] next();

  /** Takes the HTTP status for that capture, or zero if there was no reply. */
  static native void answered(int status);

  static native void obey(String reply);
}

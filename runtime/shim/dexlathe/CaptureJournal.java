package dexlathe;

import android.content.Context;

/** Writes the main thread's events to the mapped capture, each with the calls that were made within it. */
final class CaptureJournal implements Journal {
  /** One frame at 60 Hz. */
  private static final long SLOW_NS = 16_666_667;

  private static final int STACK_FRAMES = 256;

  private boolean isAttached;
  private int hang;

  @Override
  public void open(Thread main) {}

  @Override
  public Context findContext() {
    return null;
  }

  @Override
  public void adopted(Context context) {}

  @Override
  public long restMs(boolean isInUse) {
    return MainThread.PING_EVERY_MS;
  }

  @Override
  public void messageBegan() {
    // A thread with no tree yet would have nothing to compare with.
    if (!isAttached) Startup.attach();
    isAttached = true;
    Probes.excerpt(0);
  }

  @Override
  public void messageEnded(long tookNs, String line) {
    if (tookNs <= SLOW_NS) return;
    int kind = Messages.isFrame(line) ? Probes.SLOW_FRAME : Probes.SLOW_MESSAGE;
    Probes.excerpt(Probes.note(kind, tookNs, Messages.describe(line)));
  }

  @Override
  public void startedUp(long ns, String text) {
    Probes.note(Probes.STARTUP, ns, text);
  }

  @Override
  public void lastExit(int reason, String text) {
    Probes.note(Probes.LAST_EXIT, 0, text);
  }

  @Override
  public void hangBegan(long ns, StackTraceElement[] stack) {
    StringBuilder text = new StringBuilder();
    for (int at = 0; at < Math.min(stack.length, STACK_FRAMES); at++) text.append("at ").append(stack[at]).append('\n');
    hang = Probes.note(Probes.HANG, ns, text.toString());
  }

  @Override
  public void hangWentOn(long ns, boolean unfinished) {
    Probes.extend(hang, ns, unfinished);
  }
}

package dexlathe;

import android.content.ComponentCallbacks2;
import android.content.Context;
import android.content.res.Configuration;
import android.os.Build;
import android.os.StrictMode;
import java.util.concurrent.locks.LockSupport;

/**
 * Tells a field build's recorder of the main thread's events. No method has a timing probe, so a thread of our own
 * samples the main thread's stack, but only during start-up and while a message is slow.
 */
final class FieldJournal implements Journal, Runnable {
  /** A message's first sample comes after this long. Later ones thin out, so that the ring holds them all. */
  private static final long FIRST_SAMPLE_NS = 20_000_000;

  private static final long LONGEST_GAP_NS = 500_000_000;
  private static final int THINNING = 16;

  /** The recorder has no use for a message that is shorter than this and draws no frame. */
  private static final long BRIEF_NS = 50_000_000;

  /** Spares the battery while the user sees nothing of the app. */
  private static final long BACKGROUND_PING_MS = 10_000;

  private final long opened = System.nanoTime();
  private Thread main;
  private Thread sampler;

  /** When the message in progress began, or zero. */
  private volatile long began;

  /** Whether the sampler would sleep through the start of a new message. */
  private volatile boolean isDozing;

  @Override
  public void open(Thread main) {
    this.main = main;
    sampler = Threads.spawn(this, "dexlathe stacks");
  }

  @Override
  public Context findContext() {
    StrictMode.VmPolicy theirs = Build.VERSION.SDK_INT >= 28 ? HiddenApi.permit() : null;
    try {
      // Apps of every target level may call this (@UnsupportedAppUsage). It is null until the app is bound.
      return (Context) Class.forName("android.app.ActivityThread").getMethod("currentApplication").invoke(null);
    } catch (ReflectiveOperationException hidden) {
      return null;
    } finally {
      if (theirs != null) StrictMode.setVmPolicy(theirs);
    }
  }

  @Override
  public void adopted(Context context) {
    context.registerComponentCallbacks(new Trimming());
  }

  @Override
  public long restMs(boolean isInUse) {
    return !Clerk.isRecording() ? -1 : isInUse ? MainThread.PING_EVERY_MS : BACKGROUND_PING_MS;
  }

  @Override
  public void messageBegan() {
    began = System.nanoTime();
    if (isDozing) LockSupport.unpark(sampler);
  }

  @Override
  public void messageEnded(long tookNs, String line) {
    began = 0;
    boolean isFrame = Messages.isFrame(line);
    if (isFrame || tookNs >= BRIEF_NS) Clerk.wakeIf(FieldRecorder.message(tookNs, isFrame));
  }

  @Override
  public void startedUp(long ns, String text) {
    Clerk.wakeIf(FieldRecorder.launched(ns));
  }

  @Override
  public void lastExit(int reason, String text) {
    Clerk.wakeIf(FieldRecorder.exited(reason));
  }

  @Override
  public void hangBegan(long ns, StackTraceElement[] stack) {
    FieldRecorder.sample(FieldRecorder.text(stack, 0), 0);
    Clerk.wakeIf(FieldRecorder.hang(ns, true));
  }

  @Override
  public void hangWentOn(long ns, boolean unfinished) {
    // An input event or an idle handler is in no message.
    if (unfinished && busySince() == 0) FieldRecorder.sample(FieldRecorder.text(main.getStackTrace(), 0), 0);
    Clerk.wakeIf(FieldRecorder.hang(ns, unfinished));
  }

  /** When what is worth sampling began, or zero. */
  private long busySince() {
    long since = began;
    return since == 0 && Spans.inStartup() ? opened : since;
  }

  @Override
  public void run() {
    while (Clerk.isRecording()) {
      try {
        sampleOnce();
      } catch (Throwable failure) {
        // An exception that left this thread would end the app.
        Threads.sleep(MainThread.PING_EVERY_MS);
      }
    }
  }

  private void sampleOnce() {
    long since = busySince();
    long gap = Math.min(Math.max((System.nanoTime() - since) / THINNING, FIRST_SAMPLE_NS), LONGEST_GAP_NS);
    isDozing = since == 0 || gap > FIRST_SAMPLE_NS;
    // An interrupt, which is not meant for us, would keep this thread from parking.
    Thread.interrupted();
    if (busySince() == since) LockSupport.parkNanos(since == 0 ? Long.MAX_VALUE / 2 : gap);
    isDozing = false;
    if (since == 0 || busySince() != since) return;
    StackTraceElement[] stack = main.getStackTrace();
    if (busySince() == since) FieldRecorder.sample(FieldRecorder.text(stack, 0), System.nanoTime() - since);
  }

  private static final class Trimming implements ComponentCallbacks2 {
    @Override
    public void onTrimMemory(int level) {
      if (level == TRIM_MEMORY_UI_HIDDEN) hear(FieldRecorder.HIDDEN);
      // The other levels only say that the app is in the background.
      if (level == TRIM_MEMORY_RUNNING_LOW || level == TRIM_MEMORY_RUNNING_CRITICAL) onLowMemory();
    }

    @Override
    public void onLowMemory() {
      hear(FieldRecorder.SHORT_OF_MEMORY);
    }

    @Override
    public void onConfigurationChanged(Configuration configuration) {}

    private static void hear(int news) {
      try {
        Clerk.wakeIf(FieldRecorder.hear(news));
      } catch (VirtualMachineError noRoom) {
        // The app runs on either way.
      }
    }
  }
}

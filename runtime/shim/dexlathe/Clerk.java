package dexlathe;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.reflect.Method;
import java.util.zip.GZIPOutputStream;

/** A field build's thread that hears of collections and freed objects, and saves captures. */
final class Clerk implements Runnable {
  private static final long PATIENCE_MS = 1000;

  /** Null unless the run is being recorded. */
  private static volatile Clerk running;

  private final ReferenceQueue<Object> queue = new ReferenceQueue<>();

  /** Its object is new, so any collection frees it. */
  private Reference<Object> young;

  /** Its object has outlived two collections, so only a full one frees it. */
  private Reference<Object> old;

  private volatile Thread thread;
  private volatile boolean isStopping;
  private Object heldOnce;
  private Object heldTwice;
  private volatile int collections;
  private Method runtimeStat;

  private Clerk() {}

  static void begin(int sites) {
    Clerk clerk = new Clerk();
    ObjectSampler.begin(sites, clerk.queue);
    running = clerk;
    clerk.thread = Threads.spawn(clerk, "dexlathe clerk");
  }

  static void stop() throws InterruptedException {
    Clerk clerk = running;
    if (clerk == null) return;
    clerk.isStopping = true;
    wake();
    clerk.thread.join(PATIENCE_MS);
  }

  static boolean isRecording() {
    return running != null;
  }

  static void wake() {
    Clerk clerk = running;
    if (clerk != null) new PhantomReference<Object>(clerk, clerk.queue).enqueue();
  }

  static void wakeIf(boolean isWanted) {
    if (isWanted) wake();
  }

  @Override
  public void run() {
    for (long rest; !isStopping && (rest = FieldRecorder.rest()) >= 0; ) {
      try {
        if (young == null) age();
        take(rest == 0 ? queue.poll() : queue.remove(rest));
        // The queue wakes us for each batch of a collection, and only one of them need look further.
        if (young == null || FieldRecorder.rest() == 0) save();
      } catch (Throwable failure) {
        // An exception that left this thread would end the app.
        Threads.sleep(PATIENCE_MS);
      }
    }
    running = null;
    ObjectSampler.stop();
  }

  private void take(Reference<?> first) {
    boolean wasFull = false;
    for (Reference<?> freed = first; freed != null; freed = queue.poll()) {
      wasFull |= freed == old;
      if (freed == old) old = null;
      if (freed == young) {
        young = null;
        collections++;
      }
      ObjectSampler.freed(freed);
    }
    if (wasFull) {
      measureHeap();
      FieldRecorder.census();
    }
  }

  private void age() {
    if (old == null && heldTwice != null) old = new PhantomReference<>(heldTwice, queue);
    heldTwice = heldOnce;
    heldOnce = new Object();
    young = new PhantomReference<>(new Object(), queue);
  }

  /** Saves a capture, if one is due. */
  static synchronized void save() throws IOException {
    Clerk clerk = running;
    if (clerk == null) return;
    clerk.measureHeap();
    byte[] capture = FieldRecorder.compose();
    if (capture != null && FieldRecorder.save(gzip(capture))) Uploader.wake();
  }

  static byte[] gzip(byte[] bytes) throws IOException {
    ByteArrayOutputStream compressed = new ByteArrayOutputStream();
    OutputStream out = new GZIPOutputStream(compressed);
    try {
      out.write(bytes);
    } finally {
      out.close();
    }
    return compressed.toByteArray();
  }

  private void measureHeap() {
    Runtime runtime = Runtime.getRuntime();
    long used = Math.max(0, runtime.totalMemory() - runtime.freeMemory());
    long all = Math.max(collections, stat("art.gc.gc-count"));
    FieldRecorder.heap(used, runtime.maxMemory(), all, stat("art.gc.blocking-gc-count"), stat("art.gc.gc-time"));
  }

  /** Zero before API 23. */
  private long stat(String name) {
    try {
      if (runtimeStat == null) {
        // The second is hidden from apps, and the first is not in a bare runtime.
        String owner = FieldBuild.isInstalled() ? "android.os.Debug" : "dalvik.system.VMDebug";
        runtimeStat = Class.forName(owner).getMethod("getRuntimeStat", String.class);
      }
      return Long.parseLong((String) runtimeStat.invoke(null, name));
    } catch (ReflectiveOperationException | NumberFormatException unknown) {
      return 0;
    }
  }
}

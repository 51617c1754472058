package dexlathe;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.reflect.Array;

/** What a field build's code calls with each new object. The recorder's objects.rs has the reasoning. */
public final class ObjectSampler {
  // As in the recorder's limits.rs.
  private static final int FIRST_INTERVAL = 8;
  private static final int OBJECTS = 8192;

  private static final int ARRAY_HEADER_BYTES = 12;

  /** The app's code reads this itself, and makes no call while it is set. */
  public static boolean isOff;

  /** By site. Each counts up to FIRST_INTERVAL. Threads may lose each other's counts, which only delays a sample. */
  private static short[] counts;

  private static Followed[] slots;
  private static ReferenceQueue<Object> queue;

  private ObjectSampler() {}

  public static void allocated(Object object, int site) {
    short[] own = counts;
    // A site past the end is from another build on the same class path.
    if (own == null || site < own.length && ++own[site] >= FIRST_INTERVAL) sample(object, site);
  }

  static synchronized void begin(int sites, ReferenceQueue<Object> freed) {
    slots = new Followed[OBJECTS];
    queue = freed;
    counts = new short[sites];
    isOff = false;
  }

  static synchronized void stop() {
    isOff = true;
    slots = null;
  }

  private static void sample(Object object, int site) {
    try {
      if (counts == null) {
        FieldBuild.start();
      } else if (follow(object, site)) {
        // Without this method and `allocated`.
        FieldRecorder.reached(site, FieldRecorder.text(new Throwable().getStackTrace(), 2));
      }
    } catch (VirtualMachineError noRoom) {
      // The app meets that itself, where it would have without us.
    }
  }

  /** Says whether the recorder wants the stack. */
  private static synchronized boolean follow(Object object, int site) {
    if (slots == null) return false;
    Followed followed = new Followed(object);
    int verdict = FieldRecorder.sampled(site, arrayBytes(object));
    counts[site] = (short) (FIRST_INTERVAL - (verdict & 0xffff));
    followed.slot = (verdict >> 16 & 0x7fff) - 1;
    if (followed.slot >= 0) slots[followed.slot] = followed;
    return verdict < 0;
  }

  private static int arrayBytes(Object object) {
    Class<?> element = object.getClass().getComponentType();
    if (element == null) return 0;
    long each = 4;
    if (element == byte.class || element == boolean.class) each = 1;
    if (element == char.class || element == short.class) each = 2;
    if (element == long.class || element == double.class) each = 8;
    return (int) Math.min(Integer.MAX_VALUE, (ARRAY_HEADER_BYTES + each * Array.getLength(object) + 7) & -8);
  }

  /** Takes a reference from the queue. The recorder may have given its slot to another meanwhile. */
  static synchronized void freed(Object reference) {
    int slot = reference instanceof Followed ? ((Followed) reference).slot : -1;
    if (slot < 0 || slots == null || slots[slot] != reference) return;
    slots[slot] = null;
    FieldRecorder.freed(slot);
  }

  private static final class Followed extends PhantomReference<Object> {
    int slot = -1;

    Followed(Object object) {
      super(object, queue);
    }
  }
}

package android.os;

/** A stand-in. */
public class SystemClock {
  public static long uptimeMillis() {
    return System.nanoTime() / 1_000_000;
  }
}

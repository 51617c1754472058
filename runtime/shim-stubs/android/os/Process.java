package android.os;

/** A stand-in. */
public class Process {
  private static final long START = SystemClock.uptimeMillis() - 1000;

  public static int myUid() {
    return Integer.getInteger("test.uid");
  }

  public static long getStartUptimeMillis() {
    Build.VERSION.need(24);
    return START;
  }
}

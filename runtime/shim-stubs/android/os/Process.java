package android.os;

/** For the compiler only. */
public class Process {
  public static native int myUid();
}

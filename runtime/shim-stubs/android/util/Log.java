package android.util;

/** For the compiler only. */
public class Log {
  public static native int w(String tag, String message);
}

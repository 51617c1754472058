package android.util;

/** A stand-in. */
public class Log {
  public static int i(String tag, String message) {
    System.err.println("I/" + tag + ": " + message);
    return 0;
  }

  public static int w(String tag, String message) {
    System.err.println("W/" + tag + ": " + message);
    return 0;
  }
}

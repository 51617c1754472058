package android.os;

/** For the compiler only. */
public class Environment {
  public static native java.io.File getDataDirectory();
}

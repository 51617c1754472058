package android.os;

/** For the compiler only. */
public class Build {
  public static String MANUFACTURER;
  public static String MODEL;

  public static class VERSION {
    public static int SDK_INT;
  }
}

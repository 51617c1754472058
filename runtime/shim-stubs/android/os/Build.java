package android.os;

/** A stand-in. */
public class Build {
  // These are no constants, which the compiler would copy into the shim.
  public static String MANUFACTURER = "Stand";
  public static String MODEL = "In";

  public static class VERSION {
    public static int SDK_INT = Integer.getInteger("test.api", 21);

    /** Not Android's: fails as a call of a later API does. */
    public static void need(int api) {
      if (SDK_INT < api) throw new NoSuchMethodError("needs API " + api);
    }
  }
}

package android.os;

import java.io.File;

/** A stand-in. */
public class Environment {
  public static File getDataDirectory() {
    return new File(System.getProperty("test.data"));
  }
}

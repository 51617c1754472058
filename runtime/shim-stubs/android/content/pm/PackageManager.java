package android.content.pm;

/** A stand-in. */
public class PackageManager {
  public static final int PERMISSION_GRANTED = 0;
}

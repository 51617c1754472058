package android.net;

/** A stand-in. */
public abstract class Uri {
  public abstract String getPath();
}

package android.util;

/** A stand-in. */
public interface Printer {
  void println(String line);
}

package android.os;

import java.util.TreeMap;

/** A stand-in. */
public class Bundle {
  private final TreeMap<String, String> values = new TreeMap<>();

  public void putString(String key, String value) {
    values.put(key, value);
  }

  @Override
  public String toString() {
    return "Bundle[" + values + "]";
  }
}

package android.os;

import java.util.ArrayList;
import java.util.List;

/** As while tracing is on. */
public final class Trace {
  /** What was written: a section's name, or null for an end. */
  public static final List<String> written = new ArrayList<>();

  public static synchronized void beginSection(String name) {
    if (name.length() > 127) throw new IllegalArgumentException("sectionName is too long");
    written.add(name);
  }

  public static synchronized void endSection() {
    written.add(null);
  }
}

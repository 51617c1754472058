package dexlathe;

import android.os.Trace;

/**
 * What code rewritten with `--atrace` calls, to show each timed method in a system trace.
 *
 * <p>Each thread's open sections are kept here too, so that those which an error leaves open can be ended.
 */
public final class Sections {
  /** Deeper calls get no section. */
  private static final int DEPTH = 256;

  private static final int NONE = Integer.MAX_VALUE;

  /** For each thread, the names of its open sections. */
  private static ThreadLocal<Sections> all;

  private static boolean missing;

  private final String[] names = new String[DEPTH];
  private int depth;

  private Sections() {}

  private static Sections mine() {
    if (all == null) {
      synchronized (Sections.class) {
        if (all == null) all = new ThreadLocal<>();
      }
    }
    Sections mine = all.get();
    if (mine == null) all.set(mine = new Sections());
    return mine;
  }

  /** Begins a section, and returns the token that ends it. The name has at most 127 characters. */
  public static int enter(String name) {
    if (missing) return NONE;
    try {
      Sections mine = mine();
      if (mine.depth == DEPTH) return DEPTH;
      Trace.beginSection(name);
      mine.names[mine.depth] = name;
      return mine.depth++;
    } catch (OutOfMemoryError noRoom) {
      return NONE;
    } catch (LinkageError notAndroid) {
      missing = true;
      return NONE;
    }
  }

  /** Ends a section, and any deeper ones that are still open. */
  public static void exit(int token) {
    if (token >= DEPTH) return;
    // Null if the thread's locals were erased meanwhile.
    for (Sections mine = all.get(); mine != null && mine.depth > token; mine.depth--) Trace.endSection();
  }

  /** Ends only the sections that are deeper than this one. */
  public static void caught(int token) {
    if (token < DEPTH) exit(token + 1);
  }

  /** Ends the innermost section of a method that an exception is leaving, and any deeper ones. */
  public static void thrown(String name) {
    Sections mine = missing || all == null ? null : all.get();
    if (mine == null) return;
    int token = mine.depth - 1;
    // Constant strings are interned.
    while (token >= 0 && mine.names[token] != name) token--;
    if (token >= 0) exit(token);
  }
}

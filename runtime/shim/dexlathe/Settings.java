package dexlathe;

import java.util.ArrayList;

/** What the instrumenter baked in. `settings.rs` in the runtime crate writes the same format. */
final class Settings {
  private static final int FIRST_CONDITION = 3;

  /** The build id's halves, the package, then each condition's key and value. */
  private final ArrayList<String> fields = new ArrayList<>();

  /** Null for code that is no app. */
  final String packageName;

  Settings() {
    // Each field is its length, a colon and its text.
    String text = encoded();
    for (int at = 0, colon; (colon = text.indexOf(':', at)) >= 0; ) {
      at = colon + 1 + Integer.parseInt(text.substring(at, colon));
      fields.add(text.substring(colon + 1, at));
    }
    while (fields.size() < FIRST_CONDITION) fields.add("");
    packageName = fields.get(2).isEmpty() ? null : fields.get(2);
  }

  private static String encoded() {
    return "dexlathe settings placeholder";
  }

  /** Begins a capture in `folder`, and says whether that worked. */
  boolean open(String folder) {
    int limit = (int) Math.max(0, Math.min(number("limit"), Integer.MAX_VALUE));
    // Later ids are calls out of the app, among which the one that blocks must not be missed.
    int estimatedBelow = option("estimates").equals("off") ? 0 : (int) number("methods");
    return Probes.open(folder, buildId(0), buildId(1), limit, estimatedBelow);
  }

  /** Adds the conditions of the run to the capture. */
  void describe() {
    for (int at = FIRST_CONDITION; at < fields.size(); at += 2) {
      Probes.condition(fields.get(at), fields.get(at + 1));
    }
    for (String name : new String[] {"limit", "estimates"}) {
      if (!option(name).isEmpty()) Probes.condition(name, option(name));
    }
  }

  /** The property `dexlathe.NAME`, or else the condition `NAME`, or else nothing. */
  String option(String name) {
    String value = "";
    for (int at = FIRST_CONDITION; at < fields.size(); at += 2) {
      if (fields.get(at).equals(name)) value = fields.get(at + 1);
    }
    return System.getProperty("dexlathe." + name, value);
  }

  /** The high half for 0, and the low one for 1. */
  long buildId(int half) {
    return parse(fields.get(half));
  }

  /** An option that is a number, or else zero. */
  long number(String name) {
    return parse(option(name));
  }

  private static long parse(String text) {
    return text.isEmpty() ? 0 : Long.parseLong(text);
  }
}

package dexlathe;

import android.system.ErrnoException;
import android.system.Os;
import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The captures that an installed app's processes have written. */
final class Captures {
  /** The process's name, its id and its start, as in the recorder's process.rs. */
  private static final String NAME = "[A-Za-z0-9._]*-([0-9]{1,9})-[0-9]+\\.dlcap";

  private Captures() {}

  /** By name. */
  static Map<String, File> all() {
    Map<String, File> all = new TreeMap<>();
    Pattern name = Pattern.compile(NAME);
    for (String folder : InstalledApp.folders(new Settings())) {
      File[] files = new File(folder).listFiles();
      if (files == null) continue;
      for (File file : files) {
        if (name.matcher(file.getName()).matches() && file.isFile()) all.put(file.getName(), file);
      }
    }
    return all;
  }

  static void deleteEnded() throws IOException {
    Pattern name = Pattern.compile(NAME);
    for (File capture : all().values()) {
      Matcher parts = name.matcher(capture.getName());
      if (parts.matches() && !isRunning(Integer.parseInt(parts.group(1))) && !capture.delete()) {
        throw new IOException("cannot delete " + capture.getName());
      }
    }
  }

  private static boolean isRunning(int pid) {
    try {
      // Signal zero sends nothing. It fails if the id is unused, or has gone to another app.
      Os.kill(pid, 0);
      return true;
    } catch (ErrnoException ended) {
      return false;
    }
  }
}

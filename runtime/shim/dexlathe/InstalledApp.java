package dexlathe;

import android.os.Build;
import android.os.Environment;
import android.os.Process;
import android.os.StrictMode;
import android.util.Log;
import dalvik.system.BaseDexClassLoader;
import java.io.File;
import java.io.IOException;

/** Starts the recorder in an installed app, where the first probe may come before any Context. */
final class InstalledApp {
  // From android.os.UserHandle and android.os.Process.
  private static final int PER_USER_RANGE = 100000;
  private static final int FIRST_APP_ZYGOTE_ISOLATED_UID = 90000;

  private static final String ADOPTED_VOLUMES = "/mnt/expand/";

  private InstalledApp() {}

  /** Such a process can open none of the app's files. */
  static boolean isIsolated() {
    return Process.myUid() % PER_USER_RANGE >= FIRST_APP_ZYGOTE_ISOLATED_UID;
  }

  static void loadLibrary() {
    // The search for the library reads the disk, for which the app's policy may later end it. What the
    // library itself does, StrictMode does not see.
    StrictMode.ThreadPolicy policy = StrictMode.allowThreadDiskReads();
    try {
      System.loadLibrary("dexlathe");
    } finally {
      StrictMode.setThreadPolicy(policy);
    }
  }

  /** Returns false in an isolated process. */
  static boolean open(Settings settings) throws IOException {
    if (isIsolated()) return false;
    loadLibrary();
    String[] folders = folders(settings);
    for (String folder : folders) {
      if (settings.open(folder)) return true;
    }
    throw new IOException("cannot write a capture in " + folders[0]);
  }

  /** Where the app's captures may be, best first. */
  static String[] folders(Settings settings) {
    String volume = volume();
    String own = "/" + Process.myUid() / PER_USER_RANGE + "/" + settings.packageName;
    // Once the framework has set it, the temporary folder is the app's cache.
    File cacheOwner = new File(System.getProperty("java.io.tmpdir", "")).getParentFile();
    boolean hasCache = cacheOwner != null && cacheOwner.getName().equals(settings.packageName);
    // Until the user first unlocks the phone, only the last can be written.
    String usual = volume + "/user" + own;
    String[] folders = {usual, hasCache ? cacheOwner.getPath() : usual, volume + "/user_de" + own};
    for (int at = 0; at < folders.length; at++) folders[at] += "/no_backup/dexlathe";
    return folders;
  }

  /** The volume with the app's data, which is the one with its code. */
  private static String volume() {
    ClassLoader loader = InstalledApp.class.getClassLoader();
    if (loader instanceof BaseDexClassLoader) {
      // The description lists the APKs. Unlike findLibrary, it does not look at the disk.
      String paths = loader.toString();
      int start = paths.indexOf(ADOPTED_VOLUMES);
      int end = start < 0 ? -1 : paths.indexOf('/', start + ADOPTED_VOLUMES.length());
      if (end >= 0) return paths.substring(start, end);
    }
    return Environment.getDataDirectory().getPath();
  }

  /** Describes the device, and starts to watch the main thread. */
  static void follow(Settings settings) {
    try {
      Probes.condition("api", Integer.toString(Build.VERSION.SDK_INT));
      Probes.condition("device", Build.MANUFACTURER + " " + Build.MODEL);
      MainThread.watch(settings, new CaptureJournal());
    } catch (Throwable notAPhone) {
      // The capture is good without them.
    }
  }

  static void log(String line) {
    Log.w("dexlathe", line);
  }
}

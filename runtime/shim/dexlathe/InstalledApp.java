package dexlathe;

import android.os.Build;
import android.os.Environment;
import android.os.Process;
import android.util.Log;
import dalvik.system.BaseDexClassLoader;
import java.io.File;
import java.io.IOException;

/**
 * Starts the recorder in an installed app, where the first probe comes before any Context.
 *
 * <p>Only the library touches the disk, so the app's StrictMode policy sees nothing.
 */
final class InstalledApp {
  // From android.os.UserHandle and android.os.Process.
  private static final int PER_USER_RANGE = 100000;
  private static final int FIRST_APP_ZYGOTE_ISOLATED_UID = 90000;

  private static final String ADOPTED_VOLUMES = "/mnt/expand/";

  private InstalledApp() {}

  /** Returns false in an isolated process, which can open none of the app's files. */
  static boolean open(Settings settings) throws IOException {
    int uid = Process.myUid();
    if (uid % PER_USER_RANGE >= FIRST_APP_ZYGOTE_ISOLATED_UID) return false;
    System.loadLibrary("dexlathe");

    String volume = volume();
    String own = "/" + uid / PER_USER_RANGE + "/" + settings.packageName;
    // Once the framework has set it, the temporary folder is the app's cache.
    File cacheOwner = new File(System.getProperty("java.io.tmpdir", "")).getParentFile();
    boolean hasCache = cacheOwner != null && cacheOwner.getName().equals(settings.packageName);
    // Until the user first unlocks the phone, only the last can be written.
    String[] homes = {volume + "/user" + own, hasCache ? cacheOwner.getPath() : null, volume + "/user_de" + own};
    for (String home : homes) {
      if (home != null && settings.open(home + "/no_backup/dexlathe")) return true;
    }
    throw new IOException("cannot write a capture in " + homes[0]);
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

  static void describe() {
    try {
      Probes.condition("api", Integer.toString(Build.VERSION.SDK_INT));
      Probes.condition("device", Build.MANUFACTURER + " " + Build.MODEL);
    } catch (LinkageError notAPhone) {
      // The capture is good without them.
    }
  }

  static void log(String line) {
    Log.w("dexlathe", line);
  }
}

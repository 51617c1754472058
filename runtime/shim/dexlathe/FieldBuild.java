package dexlathe;

import android.os.Build;
import android.os.StrictMode;
import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Random;

/** Starts the runtime of a build to ship. Its public methods are for the app, and never throw. */
public final class FieldBuild {
  private static final int MILLION = 1_000_000;

  // As in the recorder's state.rs and limits.rs.
  private static final long STATE_VERSION = 1;
  private static final long LONGEST_WAIT_MS = 8 * 24 * 3600_000L;

  private static Settings settings;

  /** Null in an installed app. */
  private static String givenFolder;

  /** Where the recorder keeps its files, once it is loaded. */
  private static volatile String folder;

  /** The run is recorded if this is below the rate. It is drawn once, however often consent is given. */
  private static int lot;

  private static boolean hasRecorded;

  private FieldBuild() {}

  /** Starts the runtime, unless that has been done. */
  public static void start() {
    Startup.isRecording();
  }

  /**
   * Says whether the user agrees to be recorded, which holds until it is said again. A refusal stops recording and
   * deletes what waits to be sent. Returns whether the answer could be stored.
   */
  public static boolean consent(boolean isGiven) {
    try {
      if (!isReady() || !FieldRecorder.consent(isGiven)) return false;
      if (isGiven) record(false);
      Clerk.wake();
      return true;
    } catch (Throwable unstored) {
      return false;
    }
  }

  /** The captures that wait. The app's uploader POSTs each as it is, and then deletes it. */
  public static File[] captures() {
    try {
      ArrayList<File> captures = new ArrayList<>();
      File[] files = isReady() ? new File(folder).listFiles() : null;
      for (int at = 0; files != null && at < files.length; at++) {
        if (files[at].getName().endsWith(".dlfield")) captures.add(files[at]);
      }
      return captures.toArray(new File[0]);
    } catch (Throwable unlisted) {
      return new File[0];
    }
  }

  /** Takes the body of the collector's reply to an upload, which sets the share of runs to record. */
  public static void reply(String body) {
    try {
      if (!isReady()) return;
      FieldRecorder.obey(body);
      Clerk.wake();
    } catch (Throwable unheeded) {
      // The next reply says the same.
    }
  }

  private static boolean isReady() {
    try {
      start();
      return settings != null && load();
    } catch (Throwable unloaded) {
      return false;
    }
  }

  /** Called once, by Startup. `given` is null in an installed app. */
  static void begin(Settings baked, String given) throws IOException {
    ObjectSampler.isOff = true;
    if (given == null && InstalledApp.isIsolated()) return;
    givenFolder = given;
    lot = new Random().nextInt(MILLION);
    settings = baked;
    if (isWanted() && load()) record(true);
  }

  static boolean isInstalled() {
    return givenFolder == null;
  }

  /** Until the user first unlocks the phone, neither can be used, and so their consent is not known. */
  private static String[] folders() {
    if (!isInstalled()) return new String[] {new File(givenFolder).getAbsolutePath()};
    String[] all = InstalledApp.folders(settings);
    return new String[] {all[0], all[1]};
  }

  /** Reads the start of the recorder's state, so that a run with nothing to do loads no library. */
  private static boolean isWanted() {
    StrictMode.ThreadPolicy policy = isInstalled() ? StrictMode.allowThreadDiskReads() : null;
    try {
      DataInputStream state = new DataInputStream(new FileInputStream(folders()[0] + "/field.state"));
      try {
        if (state.readLong() != STATE_VERSION || state.readLong() != settings.buildId(1)) return true;
        if (lot < state.readLong()) return true;
        long dutyAt = state.readLong();
        long wait = dutyAt - System.currentTimeMillis() - clockOffsetMs();
        // A longer wait means that the clock was set back.
        return wait <= 0 || wait > LONGEST_WAIT_MS && dutyAt != Long.MAX_VALUE;
      } finally {
        state.close();
      }
    } catch (IOException firstRun) {
      return true;
    } finally {
      if (policy != null) StrictMode.setThreadPolicy(policy);
    }
  }

  private static long clockOffsetMs() {
    return settings.number("field.clock") * 1000;
  }

  /** Loads the recorder, and has it see to what earlier runs have left. */
  private static synchronized boolean load() throws IOException {
    if (folder != null) return true;
    if (isInstalled()) {
      InstalledApp.loadLibrary();
    } else {
      Standalone.loadLibrary(givenFolder);
    }
    for (String tried : folders()) {
      if (!open(tried)) continue;
      folder = tried;
      FieldRecorder.ask(Clerk.gzip(FieldRecorder.question()));
      Uploader.url = settings.option("field");
      Uploader.wake();
      ExitHook.add(new Ending(null));
      if (!isInstalled() && Thread.currentThread().getName().equals("main")) {
        new Thread(new Ending(Thread.currentThread()), "dexlathe exit").start();
      }
      return true;
    }
    throw new IOException("cannot write in " + folders()[0]);
  }

  private static boolean open(String tried) {
    boolean isAndroid = Startup.isAndroid();
    return FieldRecorder.open(
        tried,
        settings.buildId(0),
        settings.buildId(1),
        (int) settings.number("field.version"),
        isAndroid ? Build.VERSION.SDK_INT : 0,
        isAndroid ? Build.MANUFACTURER : null,
        isAndroid ? Build.MODEL : null,
        (int) settings.number("field.rate"),
        settings.option("field.consent").equals("on"),
        settings.option("field.uploads").equals("on"),
        clockOffsetMs());
  }

  private static synchronized void record(boolean isWhole) {
    if (hasRecorded || !FieldRecorder.begin(lot, isWhole)) return;
    hasRecorded = true;
    Clerk.begin((int) settings.number("sites"));
    CrashHook.add();
    if (Startup.isAndroid()) MainThread.watch(settings, new FieldJournal());
  }

  /** Saves the last capture. ART runs no shutdown hook when `main` returns, so that thread is watched too. */
  private static final class Ending implements Runnable {
    private final Thread main;

    Ending(Thread main) {
      this.main = main;
    }

    @Override
    public void run() {
      try {
        if (main != null) main.join();
        // ART's shutdown takes 200 ms longer if it finds a thread of ours.
        if (!isInstalled()) Uploader.stop();
        FieldRecorder.hear(FieldRecorder.EXITING);
        Clerk.save();
        // An installed app is never held up: its next run sends what is left.
        if (isInstalled()) return;
        Clerk.stop();
        Uploader.sendBeforeExit();
      } catch (Throwable unsaved) {
        // The draft stands in for it.
      }
    }
  }
}

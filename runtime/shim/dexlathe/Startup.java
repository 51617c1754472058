package dexlathe;

import java.io.FileDescriptor;
import java.io.FileOutputStream;

/** The probes' slow way: starts the recorder at the first probe, and introduces each thread to it. */
final class Startup {
  private static final int UNTRIED = 0;
  private static final int STARTING = 1;
  private static final int RECORDING = 2;
  private static final int OFF = 3;

  /** How long a thread waits for another to start the recorder, which may need a lock that it holds. */
  private static final long PATIENCE_NS = 5_000_000_000L;

  private static final int HEADROOM_FRAMES = 200;
  private static final int HEADROOM_BYTES = 128 << 10;

  private static volatile int state;
  private static Thread starter;
  private static long deadline;

  /** Probes that came while the recorder could not start. */
  private static int missed;

  private static Object headroom;

  private Startup() {}

  static int enter(int method) {
    int token = attach() ? Probes.nativeEnter(method) : -1;
    return token >= 0 ? token : Probes.UNRECORDED;
  }

  static void allocate(int site) {
    if (attach()) Probes.nativeAllocate(site);
  }

  static void allocateArray(int site, int length) {
    if (attach()) Probes.nativeAllocateArray(site, length);
  }

  static boolean attach() {
    if (!isRecording()) return false;
    // Unlike getId, getName is final, so it runs none of the app's code.
    Thread thread = Thread.currentThread();
    if (Probes.attach(thread == null ? null : thread.getName())) Calibration.run();
    return true;
  }

  /** Starts the recorder if need be, and says whether it runs. */
  static boolean isRecording() {
    for (int seen; (seen = state) != OFF; ) {
      if (seen == RECORDING) return true;
      boolean mine;
      synchronized (Startup.class) {
        if (state > STARTING) continue;
        mine = state == UNTRIED;
        // After a failure for want of stack or memory, try again ever more rarely.
        boolean wait = mine ? (missed & (missed - 1)) != 0 && missed % 4096 != 0 : !canWait();
        if (wait) {
          missed++;
          return false;
        }
        if (mine) {
          starter = Thread.currentThread();
          deadline = System.nanoTime() + PATIENCE_NS;
          state = STARTING;
        }
      }
      if (!mine) {
        // Sleeping or parking would take the thread's interrupt or permit.
        Thread.yield();
        continue;
      }
      int outcome = UNTRIED;
      try {
        outcome = start() ? RECORDING : OFF;
      } catch (VirtualMachineError noRoom) {
        missed++;
        return false;
      } finally {
        starter = null;
        Probes.on = outcome == RECORDING;
        state = outcome;
      }
    }
    return false;
  }

  private static boolean canWait() {
    return starter != Thread.currentThread() && System.nanoTime() - deadline < 0;
  }

  private static boolean start() {
    // A system class whose initialiser we made fail would be broken for the app too.
    needStack(HEADROOM_FRAMES, 0, 0, 0, 0, 0, 0);
    headroom = new byte[HEADROOM_BYTES];
    headroom = null;

    boolean installed = false;
    try {
      Settings settings = new Settings();
      String folder = System.getProperty("dexlathe.dir", "");
      installed = folder.isEmpty() && settings.packageName != null && isAndroid();
      if (!settings.option("field").isEmpty()) {
        FieldBuild.begin(settings, installed ? null : folder);
        // It has no probes that need a tree.
        return false;
      }
      if (installed) {
        if (!InstalledApp.open(settings)) return false;
      } else {
        Standalone.open(settings, folder);
      }
      settings.describe();
      Flags.share(settings);
      if (!settings.option("agent").isEmpty()) Agent.attach(settings.option("agent.options"));
      if (installed) InstalledApp.follow(settings);
      ExitHook.add();
      Probes.dropped(missed);
      return true;
    } catch (VirtualMachineError noRoom) {
      throw noRoom;
    } catch (Throwable failure) {
      complain(installed, failure);
      return false;
    }
  }

  private static long needStack(int frames, long a, long b, long c, long d, long e, long f) {
    return frames == 0 ? 0 : needStack(frames - 1, b, c, d, e, f, a + 1) + (a ^ b ^ c ^ d ^ e ^ f);
  }

  static boolean isAndroid() {
    try {
      Class.forName("android.os.Process", false, Startup.class.getClassLoader());
      return true;
    } catch (ClassNotFoundException hostRuntime) {
      return false;
    }
  }

  private static void complain(boolean installed, Throwable failure) {
    try {
      String line = ("not recording: " + failure.getMessage()).replace('\n', ' ');
      if (installed) {
        InstalledApp.log(line);
      } else {
        // System.err may be the app's own object.
        new FileOutputStream(FileDescriptor.err).write(("dexlathe: " + line + "\n").getBytes("UTF-8"));
      }
    } catch (Throwable unheard) {
      // The app runs on either way.
    }
  }
}

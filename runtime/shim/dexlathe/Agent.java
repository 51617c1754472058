package dexlathe;

import java.lang.reflect.InvocationTargetException;

/** Starts the recorder's JVMTI agent from inside the app, and asks it for heap snapshots. */
public final class Agent {
  /** The options with which an attach only loads JVMTI. See `agent/entry.rs`. */
  private static final String IDLE = "idle";

  /** Why the agent does not run, if it was wanted. */
  private static String failure;

  private Agent() {}

  /** Adds a heap snapshot to the capture. Returns null, or else the reason that it could not. */
  public static String snapshot() {
    if (!Startup.isRecording()) return "the app is not recording";
    return failure != null ? "the agent is not running: " + failure : takeSnapshot();
  }

  /** If this fails, the app runs on with probes alone and the capture says why. */
  static void attach(String options) {
    try {
      loadJvmti();
      failure = start(options);
    } catch (ClassNotFoundException | NoSuchMethodException tooOld) {
      failure = "it needs Android 8.0 (API 26)";
    } catch (InvocationTargetException refusal) {
      failure = refusal.getCause().toString();
    } catch (Throwable other) {
      failure = other.toString();
    }
    if (failure != null) Probes.condition("agent", "off: " + failure);
  }

  private static void loadJvmti() throws Exception {
    // The runtime finds a library that is already loaded by its name.
    String library = "libdexlathe.so";
    ClassLoader loader = Agent.class.getClassLoader();
    try {
      Class.forName("android.os.Debug")
          .getMethod("attachJvmtiAgent", String.class, String.class, ClassLoader.class)
          .invoke(null, library, IDLE, loader);
    } catch (ClassNotFoundException | NoSuchMethodException beforeApi28) {
      try {
        Class.forName("dalvik.system.VMDebug")
            .getMethod("attachAgent", String.class)
            .invoke(null, library + "=" + IDLE);
      } catch (InvocationTargetException refusal) {
        // This route does not search the app's libraries, and an installed app's path has a '=', which
        // would end the name. But the runtime loads JVMTI before it looks (Runtime::AttachAgent).
        if (!(refusal.getCause() instanceof java.io.IOException)) throw refusal;
      }
    }
  }

  private static native String start(String options);

  private static native String takeSnapshot();
}

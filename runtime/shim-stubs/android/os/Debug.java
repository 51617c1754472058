package android.os;

import android.util.Log;
import dalvik.system.VMDebug;
import java.io.IOException;

/** A stand-in, which hands on to the runtime as Android does. */
public class Debug {
  public static void attachJvmtiAgent(String library, String options, ClassLoader loader) throws IOException {
    if (library.contains("=")) throw new IllegalArgumentException();
    VMDebug.attachAgent(library + "=" + options, loader);
    Log.w("Debug", "attached " + library);
  }
}

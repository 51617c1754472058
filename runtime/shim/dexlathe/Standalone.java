package dexlathe;

import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Starts the recorder under `dalvikvm` or `app_process`, where nothing has installed its library. */
final class Standalone {
  private static boolean loaded;

  private Standalone() {}

  static void open(Settings settings, String name) throws IOException {
    File folder = loadLibrary(name);
    if (!settings.open(folder.getPath())) throw new IOException("cannot write a capture in " + folder);
  }

  /** Does so by way of the folder for captures, which it creates and returns. */
  static File loadLibrary(String name) throws IOException {
    if (name.isEmpty()) throw new IOException("name a folder for captures with -Ddexlathe.dir=DIR");
    File folder = new File(name).getAbsoluteFile();
    // Another process may be making the same folders, and mkdirs gives up when it loses a race.
    for (int tries = 0; !folder.isDirectory(); tries++) {
      if (tries == 8) throw new IOException("cannot create the folder " + folder);
      folder.mkdirs();
    }
    if (!loaded) load(folder);
    loaded = true;
    return folder;
  }

  /** Loads a copy of the library under a name that no other process has, and leaves nothing behind. */
  private static void load(File folder) throws IOException {
    File copy;
    try {
      do {
        copy = new File(folder, ".libdexlathe-" + System.nanoTime() + ".so");
      } while (!copy.createNewFile());
    } catch (IOException failure) {
      throw new IOException("cannot write in " + folder + ": " + failure.getMessage());
    }
    try {
      unpack("lib/" + abi() + "/libdexlathe.so", copy);
      copy.setReadOnly();
      System.load(copy.getPath());
    } finally {
      copy.delete();
    }
  }

  /** The process's ABI, by its ELF header. `os.arch` is the kernel's, which may be wider. */
  private static String abi() throws IOException {
    byte[] header = new byte[20];
    DataInputStream program = new DataInputStream(new FileInputStream("/proc/self/exe"));
    try {
      program.readFully(header);
    } finally {
      program.close();
    }
    int machine = header[18] & 0xff;
    if (machine == 3) return "x86";
    if (machine == 40) return "armeabi-v7a";
    if (machine == 62) return "x86_64";
    if (machine == 183) return "arm64-v8a";
    throw new IOException("there is no recorder for ELF machine " + machine);
  }

  private static void unpack(String name, File copy) throws IOException {
    // Asking the class loader would first check the whole APK's signature, so that comes last.
    for (String path : System.getProperty("java.class.path", "").split(":")) {
      ZipFile archive;
      try {
        archive = new ZipFile(path);
      } catch (IOException notAnArchive) {
        continue;
      }
      try {
        ZipEntry entry = archive.getEntry(name);
        if (entry == null) continue;
        write(archive.getInputStream(entry), copy);
        return;
      } finally {
        archive.close();
      }
    }
    InputStream library = Standalone.class.getClassLoader().getResourceAsStream(name);
    if (library == null) throw new IOException(name + " is not on the class path");
    write(library, copy);
  }

  private static void write(InputStream from, File file) throws IOException {
    OutputStream to = new FileOutputStream(file);
    try {
      byte[] buffer = new byte[8192];
      for (int count; (count = from.read(buffer)) >= 0; ) to.write(buffer, 0, count);
    } finally {
      to.close();
      from.close();
    }
  }
}

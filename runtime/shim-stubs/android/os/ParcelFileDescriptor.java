package android.os;

import java.io.File;
import java.io.FileNotFoundException;

/** A stand-in. */
public class ParcelFileDescriptor {
  public static final int MODE_READ_ONLY = 0x10000000;

  public File file;

  public static ParcelFileDescriptor open(File file, int mode) throws FileNotFoundException {
    ParcelFileDescriptor opened = new ParcelFileDescriptor();
    opened.file = file;
    return opened;
  }
}

package dexlathe;

import android.content.ContentProvider;
import android.content.ContentValues;
import android.content.pm.PackageManager;
import android.database.Cursor;
import android.database.MatrixCursor;
import android.net.Uri;
import android.os.Bundle;
import android.os.ParcelFileDescriptor;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;

/** Lets `adb shell content` fetch captures and send commands. The manifest guards it with DUMP. */
public final class Provider extends ContentProvider {
  private static final String DUMP = "android.permission.DUMP";

  private boolean marked;

  @Override
  public boolean onCreate() {
    if (Startup.isRecording()) MainThread.adopt(getContext());
    return true;
  }

  @Override
  public Cursor query(Uri uri, String[] projection, String selection, String[] arguments, String order) {
    MatrixCursor rows = new MatrixCursor(new String[] {"name", "size"});
    for (File capture : Captures.all().values()) rows.addRow(new Object[] {capture.getName(), capture.length()});
    return rows;
  }

  @Override
  public ParcelFileDescriptor openFile(Uri uri, String mode) throws FileNotFoundException {
    // The caller's text only picks from a listing: it never becomes part of a path.
    String path = uri.getPath();
    File capture = path != null && path.startsWith("/") ? Captures.all().get(path.substring(1)) : null;
    if (capture == null) throw new FileNotFoundException("there is no such capture");
    if (!"r".equals(mode)) throw new FileNotFoundException("captures can only be read");
    return ParcelFileDescriptor.open(capture, ParcelFileDescriptor.MODE_READ_ONLY);
  }

  @Override
  public Bundle call(String method, String argument, Bundle extras) {
    Bundle answer = new Bundle();
    try {
      // Unlike query and openFile, call is not checked by ContentProvider.Transport.
      if (getContext().checkCallingPermission(DUMP) != PackageManager.PERMISSION_GRANTED) {
        throw new IOException("the caller lacks " + DUMP);
      }
      obey(String.valueOf(method), argument);
      answer.putString("result", "ok");
    } catch (IOException refusal) {
      answer.putString("error", refusal.getMessage());
    } catch (Throwable failure) {
      // An Error on a Binder thread would end the process.
      answer.putString("error", failure.toString());
    }
    return answer;
  }

  private void obey(String method, String argument) throws IOException {
    if (method.equals("mark")) {
      mark(argument);
    } else if (method.equals("clear")) {
      Captures.deleteEnded();
    } else if (method.equals("heap")) {
      String failure = Agent.snapshot();
      if (failure != null) throw new IOException(failure);
    } else {
      throw new IOException("there is no method " + method);
    }
  }

  /** A mark's span lasts until the next mark. */
  private synchronized void mark(String name) throws IOException {
    if (name == null || name.isEmpty()) throw new IOException("a mark needs a name");
    if (!Startup.isRecording()) throw new IOException("the app is not recording; logcat says why");
    if (marked) Spans.end();
    Spans.begin(name);
    marked = true;
  }

  @Override
  public String getType(Uri uri) {
    return null;
  }

  @Override
  public Uri insert(Uri uri, ContentValues values) {
    return null;
  }

  @Override
  public int delete(Uri uri, String selection, String[] arguments) {
    return 0;
  }

  @Override
  public int update(Uri uri, ContentValues values, String selection, String[] arguments) {
    return 0;
  }
}

package android.content;

import android.database.Cursor;
import android.net.Uri;
import android.os.Bundle;
import android.os.ParcelFileDescriptor;
import java.io.FileNotFoundException;

/** A stand-in. */
public abstract class ContentProvider {
  public Context context;

  public final Context getContext() {
    return context;
  }

  public abstract boolean onCreate();

  public abstract Cursor query(Uri uri, String[] projection, String selection, String[] arguments, String order);

  public abstract ParcelFileDescriptor openFile(Uri uri, String mode) throws FileNotFoundException;

  public abstract Bundle call(String method, String argument, Bundle extras);

  public abstract String getType(Uri uri);

  public abstract Uri insert(Uri uri, ContentValues values);

  public abstract int delete(Uri uri, String selection, String[] arguments);

  public abstract int update(Uri uri, ContentValues values, String selection, String[] arguments);
}

package android.content;

import android.content.res.Configuration;

/** A stand-in. */
public interface ComponentCallbacks {
  void onConfigurationChanged(Configuration configuration);

  void onLowMemory();
}

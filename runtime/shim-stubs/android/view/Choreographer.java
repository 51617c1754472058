package android.view;

import android.os.Handler;
import android.os.Looper;

/** A stand-in. */
public class Choreographer {
  public static class FrameHandler extends Handler {
    public FrameHandler(Looper looper) {
      super(looper);
    }
  }
}

package android.app;

import android.view.Window;

/** A stand-in. */
public class Activity {
  private final Window window = new Window();

  public Window getWindow() {
    return window;
  }
}

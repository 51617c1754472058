package android.view;

/** A stand-in. */
public class Window {
  public View decor;

  public View peekDecorView() {
    return decor;
  }
}

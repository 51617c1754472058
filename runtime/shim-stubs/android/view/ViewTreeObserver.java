package android.view;

/** A stand-in. */
public class ViewTreeObserver {
  private OnDrawListener listener;
  private boolean drawing;

  public interface OnDrawListener {
    void onDraw();
  }

  public void dispatchOnDraw() {
    drawing = true;
    if (listener != null) listener.onDraw();
    drawing = false;
  }

  public void addOnDrawListener(OnDrawListener added) {
    listener = added;
  }

  public void removeOnDrawListener(OnDrawListener removed) {
    if (drawing) throw new IllegalStateException("within onDraw");
    listener = null;
  }
}

package android.view;

/** A stand-in, which loses the draw listeners of a detached view, as Android does before API 26. */
public class View {
  private ViewTreeObserver observer;
  private OnAttachStateChangeListener listener;

  public interface OnAttachStateChangeListener {
    void onViewAttachedToWindow(View view);

    void onViewDetachedFromWindow(View view);
  }

  /** Not Android's: what the first traversal does. */
  public void attach() {
    observer = new ViewTreeObserver();
    if (listener != null) listener.onViewAttachedToWindow(this);
  }

  public boolean isAttachedToWindow() {
    return observer != null;
  }

  public ViewTreeObserver getViewTreeObserver() {
    return observer != null ? observer : new ViewTreeObserver();
  }

  public void addOnAttachStateChangeListener(OnAttachStateChangeListener added) {
    listener = added;
  }

  public void removeOnAttachStateChangeListener(OnAttachStateChangeListener removed) {
    listener = null;
  }
}

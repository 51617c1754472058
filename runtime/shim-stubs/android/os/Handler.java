package android.os;

/** A stand-in. */
public class Handler {
  private final Looper looper;

  public Handler(Looper looper) {
    this.looper = looper;
  }

  public final boolean post(Runnable callback) {
    return looper.queue.offerLast(Message.obtain(this, callback));
  }

  public final boolean postAtFrontOfQueue(Runnable callback) {
    return sendMessageAtFrontOfQueue(Message.obtain(this, callback));
  }

  public final boolean sendMessageAtFrontOfQueue(Message message) {
    return looper.queue.offerFirst(message);
  }

  @Override
  public String toString() {
    return "Handler (" + getClass().getName() + ") {" + Integer.toHexString(System.identityHashCode(this)) + "}";
  }
}

package android.os;

/** A stand-in. */
public class Message {
  Handler target;
  Runnable callback;

  public static Message obtain(Handler target, Runnable callback) {
    Message message = new Message();
    message.target = target;
    message.callback = callback;
    return message;
  }

  public void setAsynchronous(boolean asynchronous) {
    Build.VERSION.need(22);
  }
}

package dexlathe;

import android.content.Context;

/** Where what the main thread goes through is written down. */
interface Journal {
  /** Called once, with the main thread, before any other method. */
  void open(Thread main);

  /** The app's Context, if this journal can find it without a provider. */
  Context findContext();

  /** Called once, with the app's Context. */
  void adopted(Context context);

  /** How long the watchdog rests between pings. If this is negative, it stops. */
  long restMs(boolean isInUse);

  void messageBegan();

  /** `line` is what Looper printed before the message. */
  void messageEnded(long tookNs, String line);

  void startedUp(long ns, String text);

  void lastExit(int reason, String text);

  void hangBegan(long ns, StackTraceElement[] stack);

  void hangWentOn(long ns, boolean unfinished);
}

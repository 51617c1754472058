package dexlathe;

import android.app.Activity;
import android.app.Application;
import android.content.Context;
import android.os.Build;
import android.os.Bundle;
import android.os.Handler;
import android.os.Process;
import android.os.SystemClock;
import android.view.View;
import android.view.ViewTreeObserver;

/** Keeps the start-up span open until an activity has drawn. Runs on the main thread, once it has begun. */
final class Launch implements Application.ActivityLifecycleCallbacks {
  /** A process with no activity for this many pings, or five seconds, was started for something else. */
  private static final int PATIENCE = 10;

  private final Handler handler;
  private final Journal journal;
  private final long began = System.nanoTime();
  private Application application;
  private int activities;
  private int idlePings;
  private volatile boolean isResumed;

  private Launch(Handler handler, Journal journal) {
    this.handler = handler;
    this.journal = journal;
  }

  static Launch begin(Handler handler, Journal journal) {
    Spans.beginStartup();
    return new Launch(handler, journal);
  }

  void follow(Context context) {
    Context owner = context.getApplicationContext();
    if (!(owner instanceof Application)) return;
    application = (Application) owner;
    application.registerActivityLifecycleCallbacks(this);
  }

  /** Whether the user may be waiting for the app. Any thread may ask. */
  boolean isInUse() {
    return isResumed || Spans.inStartup();
  }

  /** Ends the span if no frame is to be expected. Called at each ping. */
  void check() {
    idlePings = activities > 0 ? 0 : idlePings + 1;
    if (application == null || idlePings > PATIENCE) Spans.endStartup(false);
  }

  private void finish() {
    if (!Spans.endStartup(true)) return;
    if (Build.VERSION.SDK_INT >= 24) {
      long ms = SystemClock.uptimeMillis() - Process.getStartUptimeMillis();
      journal.startedUp(ms * 1_000_000, "from the start of the process to the first frame");
    } else {
      journal.startedUp(System.nanoTime() - began, "from the first probe to the first frame");
    }
  }

  /** Follows one activity's window to its first drawing. */
  private final class FirstFrame implements Runnable, View.OnAttachStateChangeListener, ViewTreeObserver.OnDrawListener {
    private final Activity activity;
    private View decor;
    private boolean drawn;

    FirstFrame(Activity activity) {
      this.activity = activity;
    }

    /** Runs after the message that resumed the activity, and again after the one that drew it. */
    @Override
    public void run() {
      try {
        if (drawn) {
          finish();
          // ViewTreeObserver throws if this is done within onDraw.
          decor.getViewTreeObserver().removeOnDrawListener(this);
          return;
        }
        // Unlike getDecorView, this never makes one.
        decor = activity.getWindow().peekDecorView();
        if (decor == null) return;
        // Before API 26, a draw listener that is added to a detached view is lost.
        if (decor.isAttachedToWindow()) {
          onViewAttachedToWindow(decor);
        } else {
          decor.addOnAttachStateChangeListener(this);
        }
      } catch (Throwable unwatched) {
        // The app runs on either way.
      }
    }

    @Override
    public void onViewAttachedToWindow(View view) {
      view.removeOnAttachStateChangeListener(this);
      view.getViewTreeObserver().addOnDrawListener(this);
    }

    @Override
    public void onViewDetachedFromWindow(View view) {}

    @Override
    public void onDraw() {
      if (!drawn) handler.postAtFrontOfQueue(this);
      drawn = true;
    }
  }

  @Override
  public void onActivityCreated(Activity activity, Bundle state) {
    activities++;
  }

  @Override
  public void onActivityResumed(Activity activity) {
    isResumed = true;
    if (Spans.inStartup()) handler.postAtFrontOfQueue(new FirstFrame(activity));
  }

  @Override
  public void onActivityDestroyed(Activity activity) {
    activities--;
  }

  @Override
  public void onActivityStarted(Activity activity) {}

  @Override
  public void onActivityPaused(Activity activity) {
    isResumed = false;
  }

  @Override
  public void onActivityStopped(Activity activity) {}

  @Override
  public void onActivitySaveInstanceState(Activity activity, Bundle state) {}
}

package android.app;

import android.content.Context;
import android.os.Build;
import android.os.Bundle;

/** A stand-in. */
public class Application extends Context {
  public ActivityLifecycleCallbacks callbacks;
  public String callersPermission = "";

  public interface ActivityLifecycleCallbacks {
    void onActivityCreated(Activity activity, Bundle state);

    void onActivityStarted(Activity activity);

    void onActivityResumed(Activity activity);

    void onActivityPaused(Activity activity);

    void onActivityStopped(Activity activity);

    void onActivitySaveInstanceState(Activity activity, Bundle state);

    void onActivityDestroyed(Activity activity);
  }

  public static String getProcessName() {
    Build.VERSION.need(28);
    return "com.example";
  }

  public void registerActivityLifecycleCallbacks(ActivityLifecycleCallbacks added) {
    callbacks = added;
  }

  @Override
  public Context getApplicationContext() {
    return this;
  }

  @Override
  public Object getSystemService(String name) {
    return name.equals("activity") ? new ActivityManager() : null;
  }

  @Override
  public int checkCallingPermission(String permission) {
    return permission.equals(callersPermission) ? 0 : -1;
  }
}

package android.content;

/** A stand-in. */
public abstract class Context {
  public static final String ACTIVITY_SERVICE = "activity";

  public ComponentCallbacks componentCallbacks;

  public void registerComponentCallbacks(ComponentCallbacks added) {
    componentCallbacks = added;
  }

  public abstract Context getApplicationContext();

  public abstract Object getSystemService(String name);

  public abstract int checkCallingPermission(String permission);
}

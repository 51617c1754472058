package android.content;

/** A stand-in. */
public abstract class Context {
  public static final String ACTIVITY_SERVICE = "activity";

  public abstract Context getApplicationContext();

  public abstract Object getSystemService(String name);

  public abstract int checkCallingPermission(String permission);
}

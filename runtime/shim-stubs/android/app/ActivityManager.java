package android.app;

import android.os.Build;
import java.util.Arrays;
import java.util.List;

/** A stand-in. */
public class ActivityManager {
  public List<ApplicationExitInfo> getHistoricalProcessExitReasons(String packageName, int pid, int most) {
    Build.VERSION.need(30);
    return Arrays.asList(new ApplicationExitInfo("com.example:remote", 4), new ApplicationExitInfo("com.example", 6));
  }
}

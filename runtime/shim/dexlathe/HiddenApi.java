package dexlathe;

import android.os.StrictMode;

/** An app may have StrictMode end it for any use of a hidden member. Needs API 28. */
final class HiddenApi {
  private HiddenApi() {}

  /** Returns the policy to put back, or null if it was not changed. */
  static StrictMode.VmPolicy permit() {
    StrictMode.VmPolicy theirs = StrictMode.getVmPolicy();
    StrictMode.VmPolicy ours = new StrictMode.VmPolicy.Builder(theirs).permitNonSdkApiUsage().build();
    // Setting a policy is a call to the system server. Only its text shows what it detects.
    if (ours.toString().equals(theirs.toString())) return null;
    StrictMode.setVmPolicy(ours);
    return theirs;
  }
}

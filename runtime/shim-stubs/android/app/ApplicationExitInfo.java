package android.app;

/** A stand-in. */
public class ApplicationExitInfo {
  private final String process;
  private final int reason;

  ApplicationExitInfo(String process, int reason) {
    this.process = process;
    this.reason = reason;
  }

  public String getProcessName() {
    return process;
  }

  public int getReason() {
    return reason;
  }

  public int getPid() {
    return 77;
  }

  public String getDescription() {
    return "Input dispatching timed out";
  }
}

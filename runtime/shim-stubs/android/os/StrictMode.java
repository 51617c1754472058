package android.os;

import dalvik.system.BlockGuard;

/** A stand-in. As on Android, a thread's policy is libcore's, which reports each use of the disk to it. */
public class StrictMode {
  /** Not Android's: each mask that has been set, of which 1 detects hidden APIs. */
  public static final StringBuilder vmMasks = new StringBuilder();

  private static VmPolicy vmPolicy = new VmPolicy(0);

  public static final class ThreadPolicy {
    private final BlockGuard.Policy policy = BlockGuard.getThreadPolicy();
  }

  public static final class VmPolicy {
    private final int mask;

    public VmPolicy(int mask) {
      this.mask = mask;
    }

    public static final class Builder {
      private int mask;

      public Builder(VmPolicy base) {
        mask = base.mask;
      }

      public Builder permitNonSdkApiUsage() {
        Build.VERSION.need(28);
        mask &= ~1;
        return this;
      }

      public VmPolicy build() {
        return new VmPolicy(mask);
      }
    }

    @Override
    public String toString() {
      return "[StrictMode.VmPolicy; mask=" + mask + "]";
    }
  }

  public static ThreadPolicy allowThreadDiskReads() {
    ThreadPolicy old = new ThreadPolicy();
    BlockGuard.setThreadPolicy(BlockGuard.LAX_POLICY);
    return old;
  }

  public static void setThreadPolicy(ThreadPolicy policy) {
    BlockGuard.setThreadPolicy(policy.policy);
  }

  public static VmPolicy getVmPolicy() {
    return vmPolicy;
  }

  public static void setVmPolicy(VmPolicy policy) {
    vmPolicy = policy;
    vmMasks.append(policy.mask);
  }
}

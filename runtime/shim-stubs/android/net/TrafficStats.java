package android.net;

/** A stand-in. */
public class TrafficStats {
  public static void setThreadStatsTag(int tag) {}
}

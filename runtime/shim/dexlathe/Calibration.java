package dexlathe;

/** Runs a burst of probes for the recorder to time, by the same calls that the app makes. */
final class Calibration {
  // The recorder's steps, as in its cost.rs.
  private static final int STOP = 0;
  private static final int CALLS = 1;

  private static final int PROBES = 1024;

  private Calibration() {}

  static void run() {
    if (!Probes.beginBurst()) return;
    try {
      int[] operand = {};
      for (int step; (step = Probes.stepBurst(PROBES)) != STOP; ) {
        probe(step == CALLS, operand);
      }
    } catch (VirtualMachineError noRoom) {
      // Until the burst ends, the thread's probes go to a scratch tree.
      Probes.stepBurst(0);
    }
  }

  private static void probe(boolean calls, int[] operand) {
    for (int i = 0; i < PROBES; i++) {
      if (calls) {
        timed(operand);
      } else {
        Probes.allocate(0);
      }
    }
  }

  /** An all but empty method, as it is with probes. Their handler keeps ART from inlining it, and that costs too. */
  private static int timed(int[] operand) {
    int token = Probes.enter(0);
    int length;
    try {
      length = operand.length;
    } catch (RuntimeException failure) {
      Probes.thrown(0);
      throw failure;
    }
    Probes.exit(token);
    return length;
  }
}

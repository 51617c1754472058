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
      for (int step; (step = Probes.stepBurst(PROBES)) != STOP; ) {
        probe(step == CALLS);
      }
    } catch (VirtualMachineError noRoom) {
      // Until the burst ends, the thread's probes go to a scratch tree.
      Probes.stepBurst(0);
    }
  }

  private static void probe(boolean calls) {
    for (int i = 0; i < PROBES; i++) {
      if (calls) {
        Probes.exit(Probes.enter(0));
      } else {
        Probes.allocate(0);
      }
    }
  }
}

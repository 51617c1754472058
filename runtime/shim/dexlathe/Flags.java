package dexlathe;

/** The array of coverage flags. The recorder can ask for it without waiting for {@link Coverage}'s initialiser. */
final class Flags {
  /** The unused room at each end, as in the capture crate's coverage.rs. */
  private static final int MARGIN = 16 << 10;

  /** An array of this size is a large object, which has its pages to itself and never moves. */
  private static final int LEAST_LENGTH = 64 << 10;

  private static final String COUNT = "coverage.flags";

  private static byte[] array;

  private Flags() {}

  static synchronized byte[] array() {
    if (array == null) {
      int count = Integer.parseInt(new Settings().option(COUNT));
      array = new byte[Math.max(LEAST_LENGTH, MARGIN + count + MARGIN)];
    }
    return array;
  }

  /** Makes the array a part of the capture, if the build has coverage. */
  static void share(Settings settings) {
    if (!settings.option(COUNT).isEmpty()) Probes.shareFlags(array());
  }
}

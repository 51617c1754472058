// The live heap over time, above the timeline's lanes.

import type { Timeline } from "../data.ts";
import { amount } from "../format.ts";

const HEIGHT_PX = 72;

interface Props {
  points: Timeline["heap"];
  toPixel(time: number): number;
  pixels: number;
}

export function Heap({ points, toPixel, pixels }: Props) {
  const peak = points.reduce((most, [, bytes]) => Math.max(most, bytes), 0);
  const x = (time: number) => Math.max(0, Math.min(pixels, toPixel(time)));
  // Each reading holds until the next.
  const steps = points.map(([time, bytes]) => `H${x(time)}V${HEIGHT_PX * (1 - bytes / (peak || 1))}`);
  return (
    <section class="lane">
      <h3>
        Live heap <small>recorded objects that survived a collection, at most {amount(peak, "bytes")}</small>
      </h3>
      <svg width={pixels} height={HEIGHT_PX} role="img" aria-label="Live heap">
        <path d={`M0 ${HEIGHT_PX}${steps.join("")}H${pixels}V${HEIGHT_PX}`} />
      </svg>
    </section>
  );
}

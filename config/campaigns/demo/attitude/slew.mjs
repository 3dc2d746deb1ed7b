import { float64, uint16 } from "../_lib/bytes.mjs";
import { PARAMETER_ID, acquirePointing, attitudeNear, radians } from "../_lib/spacecraft.mjs";

export const description = "The spacecraft turns by 60° on command, and keeps the stars.";
export const requirements = ["AOCS-4", "AOCS-5"];

const YAW = 60; // degrees
const SLEW_RATE = 0.02; // rad/s
const TRACKER_LIMIT = 0.035; // rad/s

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  await acquirePointing(sim);

  sim.step("Slew");
  // One TC(20,3) sets both parts, so that the target is never half changed.
  const half = radians(YAW) / 2;
  const w = [...uint16(PARAMETER_ID.targetW), ...float64(Math.cos(half))];
  const z = [...uint16(PARAMETER_ID.targetZ), ...float64(Math.sin(half))];
  await sim.send(20, 3, { data: [2, ...w, ...z] });
  await sim.expect("aocs.body.rate_z", { near: SLEW_RATE, tolerance: 0.002, within: "10s" });
  await sim.expect(
    {
      "aocs.body.rate_z": { near: 0, tolerance: TRACKER_LIMIT },
      "aocs.str1.validity": { equals: "valid" },
    },
    { during: Math.ceil(radians(YAW) / SLEW_RATE) },
  );

  sim.step("Settle");
  await sim.wait("1min");
  await sim.expect(await attitudeNear(sim, YAW, 0.1), { during: "1min" });
}

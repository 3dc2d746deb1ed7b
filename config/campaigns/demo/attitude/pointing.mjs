import { acquirePointing, attitudeNear } from "../_lib/spacecraft.mjs";

export const description = "The true attitude holds, also against a disturbing torque.";
export const requirements = ["AOCS-4"];

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  await acquirePointing(sim);
  // The computer's own `pointing_error` would hide a fault of its sensors, so this is the truth.
  const onTarget = await attitudeNear(sim, 0, 0.1);

  sim.step("Hold");
  await sim.expect(onTarget, { during: "5min" });

  sim.step("Hold against 0.1 mNm");
  // The proportional gain alone keeps the error to 1e-4 / 0.18 rad, which is 0.03°.
  await sim.inject("aocs.body.external2.torque_y", 1e-4);
  await sim.expect(onTarget, { during: "5min" });
}

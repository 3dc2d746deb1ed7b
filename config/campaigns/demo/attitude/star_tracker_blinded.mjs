import { acquirePointing, attitudeNear } from "../_lib/spacecraft.mjs";

export const description = "The gyroscope holds the attitude while the star tracker is blinded.";
export const requirements = ["AOCS-6"];

const VALIDITY = "aocs.str1.validity";

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  await acquirePointing(sim);

  sim.step("Blind the tracker");
  await sim.inject("aocs.str1.sun_angle", 29); // Its exclusion angle is 30°.
  await sim.expect(VALIDITY, { equals: "invalid", within: "500ms" });
  // After 10 min the gyroscope's bias has wandered by 1e-7 √600 rad/s. In 5 min, that turns the
  // spacecraft by 0.04°; the limit is five times as much.
  const nearTarget = await attitudeNear(sim, 0, 0.2);
  await sim.expect({ [VALIDITY]: { equals: "invalid" }, ...nearTarget }, { during: "5min" });

  sim.step("Give it the stars again");
  await sim.inject("aocs.str1.sun_angle", 31);
  // It needs them for 10 s.
  await sim.expect(VALIDITY, { equals: "invalid", during: "9.5s" });
  await sim.expect(VALIDITY, { equals: "valid", within: "1s" });
  await sim.expect(await attitudeNear(sim, 0, 0.1), { within: "30s" });
}

import { acquirePointing, attitudeNear } from "../_lib/spacecraft.mjs";

export const description = "A wheel fails on both lines. Safe mode follows, and ends by command.";
export const requirements = ["FDIR-1", "FDIR-2"];

const OBC_MODE = "dhs.obc.mode";

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  /** @param {Record<string, string | number>} fields */
  const expectEvent = (fields) => sim.telemetry.expect({ service: 5, fields }, { within: "1s" });

  await acquirePointing(sim);

  sim.step("Silence the y wheel");
  const silence = await sim.fault("platform.rt2", "no_response");
  // Its time-out is 1 s, and a shorter break must not end the pointing.
  await sim.expect(OBC_MODE, { equals: "pointing", during: "800ms" });
  await sim.expect(OBC_MODE, { equals: "safe", within: "500ms" });
  await expectEvent({ event: "wheel_silent", terminal: 2 });
  await sim.expect(
    {
      "dhs.obc.silent_wheels": { equals: 0b010 },
      "aocs.rw_x.torque_cmd": { equals: 0 },
      "aocs.rw_z.torque_cmd": { equals: 0 },
    },
    { within: "500ms" },
  );

  sim.step("Try to point without it");
  await sim.setOnBoard("dhs.obc.mode_cmd", "pointing");
  await expectEvent({ event: "mode_refused", mode: "pointing" });

  sim.step("Bring it back");
  await sim.clearFaults(silence);
  await expectEvent({ event: "wheel_recovered", terminal: 2 });
  await sim.expect(OBC_MODE, { equals: "safe", during: "10s" });

  sim.step("Point again");
  await sim.setOnBoard("dhs.obc.mode_cmd", "pointing");
  await expectEvent({ event: "mode_changed", mode: "pointing" });
  await sim.wait("2min");
  await sim.expect(await attitudeNear(sim, 0, 0.1), { during: "10s" });
}

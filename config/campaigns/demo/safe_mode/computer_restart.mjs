import { acquirePointing } from "../_lib/spacecraft.mjs";

export const description = "The computer restarts while pointing, with its star tracker off.";
export const requirements = ["FDIR-3"];

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  await acquirePointing(sim);

  // Or the computer would have a new attitude before we could see that the old one is gone.
  sim.step("Switch the star tracker off");
  await sim.inject("aocs.str1.power_enable", "off");
  await sim.expect("dhs.obc.attitude_validity", { equals: 0, within: "500ms" });

  sim.step("Restart");
  await sim.call("obc.restart");
  await sim.telemetry.expect(
    { service: 5, subtype: 3, fields: { event: "restarted" } },
    { within: "1s" },
  );
  const safe = {
    "dhs.obc.restarts": { equals: 1 },
    "dhs.obc.mode": { equals: "safe" },
    "dhs.obc.pointing_error": { equals: 180 }, // It has no attitude.
    "aocs.rw_x.torque_cmd": { equals: 0 },
    "aocs.rw_y.torque_cmd": { equals: 0 },
    "aocs.rw_z.torque_cmd": { equals: 0 },
  };
  await sim.expect(safe, { within: "500ms" });
  await sim.expect(safe, { during: "30s" });

  sim.step("It still answers");
  await sim.send(17, 1);
  await sim.telemetry.expect({ service: 17, subtype: 2 }, { within: "1s" });
}

import { acquireLink } from "../_lib/spacecraft.mjs";

export const description = "TC(17,1) is answered, and verified as its flags ask.";
export const requirements = ["PUS-1"];

/** The acknowledgement flag that asks for each subtype of service 1. */
const STAGES = [
  { flag: 1, subtype: 1 }, // Accepted
  { flag: 2, subtype: 3 }, // Started
  { flag: 8, subtype: 7 }, // Completed
];

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  await acquireLink(sim);

  for (const { flag, subtype } of STAGES) {
    sim.step(`Ask for TM(1,${subtype})`);
    const { sequence } = await sim.send(17, 1, { ack: flag });
    await sim.telemetry.expect({ service: 17, subtype: 2, apid: 0x65 }, { within: "1s" });
    await sim.telemetry.expect(
      { service: 1, subtype, fields: { request: sequence } },
      { within: "1s" },
    );
  }

  sim.step("Ask for no report");
  await sim.send(17, 1, { ack: 0 });
  await sim.telemetry.expectNone({ service: 1 }, { during: "2s" });
  await sim.telemetry.expect({ service: 17, subtype: 2 });
}

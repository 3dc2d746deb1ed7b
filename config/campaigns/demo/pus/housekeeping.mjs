import { uint16, uint32 } from "../_lib/bytes.mjs";
import { PARAMETER_ID, TICK, acquireLink } from "../_lib/spacecraft.mjs";

export const description = "A housekeeping structure goes through its whole life.";
export const requirements = ["PUS-3"];

const STRUCTURE = 7;
const INTERVAL = 2; // s
const REPORT = { service: 3, subtype: 25, fields: { structure: STRUCTURE } };

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  /**
   * Sends a telecommand of service 3, which has to be completed.
   * @param {number} subtype
   * @param {number[]} data
   */
  async function command(subtype, data = [1, ...uint16(STRUCTURE)]) {
    const { sequence } = await sim.send(3, subtype, { data, ack: 8 });
    const completed = { service: 1, subtype: 7, fields: { request: sequence } };
    await sim.telemetry.expect(completed, { within: "1s" });
  }

  await acquireLink(sim);

  sim.step("Create it");
  const parameters = [1, ...uint16(PARAMETER_ID.mode)];
  await command(1, [...uint16(STRUCTURE), ...uint32(INTERVAL * 1000), ...parameters, 0]);
  await sim.telemetry.expectNone(REPORT, { during: 2 * INTERVAL });

  sim.step("Enable it");
  await command(5);
  const first = await sim.telemetry.expect(REPORT, { within: INTERVAL + 1 });
  const idle = { ...REPORT, fields: { ...REPORT.fields, "dhs.obc.mode": "idle" } };
  const second = await sim.telemetry.expect(idle, { within: INTERVAL + 1 });
  sim.verify("interval, s", Number(second.time) - Number(first.time), {
    near: INTERVAL,
    tolerance: TICK / 2,
  });

  sim.step("Disable it");
  await command(6);
  await sim.telemetry.expectNone(REPORT, { during: 2 * INTERVAL });

  sim.step("Delete it");
  await command(3);
  await sim.send(3, 5, { data: [1, ...uint16(STRUCTURE)] });
  await sim.telemetry.expect({ service: 1, fields: { failure: "unknown_id" } }, { within: "1s" });
}

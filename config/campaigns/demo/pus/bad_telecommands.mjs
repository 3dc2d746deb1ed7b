import { uint16 } from "../_lib/bytes.mjs";
import { PARAMETER_ID, acquireLink } from "../_lib/spacecraft.mjs";

export const description = "Each kind of bad telecommand gets its own failure report.";
export const requirements = ["PUS-2"];

// The subtypes of service 1.
const NOT_ACCEPTED = 2;
const NOT_STARTED = 4;

/** A TC(17,1), whose CRC should end in 27. */
const CORRUPT = "1865c00700062f110100003726";

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  await acquireLink(sim);

  const setMode = [1, ...uint16(PARAMETER_ID.mode), ...Array(8).fill(0)];
  const cases = [
    { failure: "bad_crc", subtype: NOT_ACCEPTED, send: () => sim.sendRaw(CORRUPT) },
    { failure: "illegal_apid", subtype: NOT_ACCEPTED, send: () => sim.send(17, 1, { apid: 0x66 }) },
    { failure: "unknown_service", subtype: NOT_ACCEPTED, send: () => sim.send(99, 1) },
    { failure: "unknown_subtype", subtype: NOT_ACCEPTED, send: () => sim.send(17, 99) },
    { failure: "bad_data", subtype: NOT_STARTED, send: () => sim.send(20, 1, { data: [1] }) },
    {
      failure: "not_settable",
      subtype: NOT_STARTED,
      send: () => sim.send(20, 3, { data: setMode }),
    },
    {
      failure: "out_of_range",
      subtype: NOT_STARTED,
      send: () => sim.setOnBoard("dhs.obc.mode_cmd", 4),
    },
  ];
  for (const { failure, subtype, send } of cases) {
    sim.step(failure);
    await send();
    await sim.telemetry.expect({ service: 1, subtype, fields: { failure } }, { within: "1s" });
  }

  sim.step("Nothing has been carried out");
  await sim.expect(
    {
      "dhs.obc.tc_rejected": { equals: cases.length },
      "dhs.obc.tc_executed": { equals: 0 },
      "dhs.obc.mode": { equals: "idle" },
    },
    { during: "1s" },
  );
}

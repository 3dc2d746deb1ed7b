export const description = "Each wheel is commanded and read at its own terminal, on line A.";
export const requirements = ["BUS-1"];

const TERMINALS = { rw_x: 1, rw_y: 2, rw_z: 3 };
const TORQUE = 1 / 64; // Nm. The bus carries a float32, which holds this exactly.

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  for (const [wheel, rt] of Object.entries(TERMINALS)) {
    sim.step(`${wheel} at terminal ${rt}`);
    const [torque, speed] = [`aocs.${wheel}.torque_cmd`, `aocs.${wheel}.speed`];
    const traffic = await sim.watchBus({ rt });
    await sim.inject(torque, TORQUE);

    const command = await traffic.expect(
      { sa: 1, format: "bc_to_rt", line: "A", errors: [], values: { [torque]: TORQUE } },
      { within: "500ms" },
    );
    // The limits are MIL-STD-1553B's.
    sim.verify("response time, µs", command.statuses[0].response_ns / 1000, { between: [4, 12] });
    await traffic.expect(
      { sa: 2, format: "rt_to_bc", line: "A", errors: [], values: { [speed]: { above: 0 } } },
      { within: "500ms" },
    );
    await traffic.close();
  }

  sim.step("Count the errors");
  await sim.expect("platform.retries", { equals: 0 });
}

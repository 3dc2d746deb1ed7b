export const description = "Words with bad parity are thrown away, and asked for again on line B.";
export const requirements = ["BUS-2"];

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  sim.step("Corrupt one wheel's answers on line A");
  const wheel = await sim.watchBus({ rt: 2, sa: 2 });
  await sim.fault("platform.rt2", "bad_parity", { line: "A" });
  await wheel.expect({ line: "A", errors: ["invalid_word"] }, { within: "500ms" });
  await wheel.expect({ line: "B", attempt: 1, errors: [] }, { within: "500ms" });

  sim.step("Command it, and read it back");
  // 0.01 Nm on 0.002 kg m² gives 48 rpm in a second, less 2% for friction.
  await sim.inject("aocs.rw_y.torque_cmd", 0.01);
  await sim.expect("platform.rt2.aocs.rw_y.speed", { above: 40, within: "1.5s" });
  await sim.expect("dhs.obc.silent_wheels", { equals: 0, during: "3s" });
}

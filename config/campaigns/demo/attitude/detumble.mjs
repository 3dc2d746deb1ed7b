export const description = "The spacecraft detumbles on its magnetorquers, and goes on to point.";
export const requirements = ["AOCS-3"];

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  sim.step("Tumble");
  await sim.expect("dhs.obc.body_rate", { near: 4, tolerance: 0.1, within: "1s" });
  // The scenario commands it at 1 min.
  await sim.expect("dhs.obc.mode", { equals: "detumble", within: "61s" });

  sim.step("Detumble");
  await sim.telemetry.expect(
    { service: 5, fields: { event: "mode_changed", mode: "pointing" } },
    { within: "95min" },
  );

  sim.step("Compare with the truth");
  const rates = await sim.get(["aocs.body.rate_x", "aocs.body.rate_y", "aocs.body.rate_z"]);
  // The margin is ten times the gyroscope's noise.
  sim.verify("true rate, rad/s", Math.hypot(...Object.values(rates)), { below: 0.01 + 1e-4 });
  // To absorb the tumble, a wheel would need hundreds of rpm. One tick of full torque gives 24.
  await sim.expect({
    "aocs.rw_x.speed": { near: 0, tolerance: 25 },
    "aocs.rw_y.speed": { near: 0, tolerance: 25 },
    "aocs.rw_z.speed": { near: 0, tolerance: 25 },
  });
}

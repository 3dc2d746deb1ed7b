import { TICK } from "../_lib/spacecraft.mjs";

export const description = "A wheel spins up as its equation says, and the body reacts.";
export const requirements = ["AOCS-1", "AOCS-2"];

const INERTIA = 0.002; // kg m²
const COULOMB_FRICTION = 0.0002; // Nm
const VISCOUS_FRICTION = 2e-6; // Nms
const TORQUE = 0.01; // Nm

/** In rpm, from rest: the solution of J dΩ/dt = torque - b Ω - c. */
function speedAfter(/** @type {number} */ time) {
  const topSpeed = (TORQUE - COULOMB_FRICTION) / VISCOUS_FRICTION;
  return (topSpeed * (1 - Math.exp((-VISCOUS_FRICTION * time) / INERTIA)) * 30) / Math.PI;
}

// The body's inertia times its rate at the start, when its axes are the inertial ones.
const MOMENTUM = {
  "aocs.body.momentum_x": { near: 2 * 0.05, tolerance: 1e-9 },
  "aocs.body.momentum_y": { near: 2.4 * -0.04, tolerance: 1e-9 },
  "aocs.body.momentum_z": { near: 1.6 * 0.03, tolerance: 1e-9 },
};

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  sim.step("Spin up for 20 s");
  // For the first minute the computer is idle, and leaves the wheels to us.
  await sim.inject("aocs.rw_x.torque_cmd", TORQUE);
  await sim.expect(MOMENTUM, { during: "20s" });
  // The bus and the wheel each take up to a tick, and the third is margin.
  await sim.expect("aocs.rw_x.speed", { between: [speedAfter(20 - 3 * TICK), speedAfter(20)] });

  sim.step("Add up the momentum");
  // Its size is the same in the body's frame, where it comes from the rates and the wheel's speed.
  const [x, y, z, rpm] = Object.values(
    await sim.get(["aocs.body.rate_x", "aocs.body.rate_y", "aocs.body.rate_z", "aocs.rw_x.speed"]),
  );
  const total = Math.hypot(2 * x + (INERTIA * rpm * Math.PI) / 30, 2.4 * y, 1.6 * z);
  const atStart = Math.hypot(...Object.values(MOMENTUM).map(({ near }) => near));
  sim.verify("momentum of body and wheel, Nms", total, { near: atStart, tolerance: 1e-9 });
}

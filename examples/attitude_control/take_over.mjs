import { pointsAt, yaw } from "./spacecraft.mjs";

export const description = "The spare computer finishes the turn that the first one has begun.";

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  const spare = await sim.stream("console/spare");

  sim.step("Begin a turn");
  await sim.wait("2s");
  await sim.command("SetTarget", yaw(30));
  await sim.command("SetMode", { mode: "pointing" });
  await spare.expectNone("in control", { during: "20s" });

  sim.step("Lose the first computer");
  await sim.fault("obc", "power_off");
  await spare.expect("in control", { within: "1s" });
  await sim.expect(pointsAt(30), { within: "1min" });
  await sim.expect("ground.mode", { equals: "pointing" });
}

import { pointsAt, yaw } from "./spacecraft.mjs";

export const description = "The flight program stops the tumble, and points where it is told.";

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  sim.step("Tumble");
  await sim.expect("ground.mode", { equals: "idle", within: "2s" });
  await sim.expect("aocs.body.rate_x", { above: 0.04 });

  sim.step("Detumble");
  await sim.command("SetMode", { mode: "detumble" });
  const still = { near: 0, tolerance: 0.001 };
  await sim.expect(
    { "aocs.body.rate_x": still, "aocs.body.rate_y": still, "aocs.body.rate_z": still },
    { within: "10s" },
  );
  await sim.expect("ground.has_stars", { equals: true, within: "15s" });

  sim.step("Point");
  await sim.command("SetTarget", yaw(30));
  await sim.command("SetMode", { mode: "pointing" });
  await sim.expect("ground.mode", { equals: "pointing", within: "2s" });
  await sim.expect(pointsAt(30), { within: "1min" });
  await sim.expect(pointsAt(30), { during: "20s" });
  await sim.expect("ground.rejected", { equals: 0 });
}

import { acquirePointing, attitudeNear } from "../_lib/spacecraft.mjs";

export const description = "Pointing goes on undisturbed while line A is dead.";
export const requirements = ["BUS-2"];

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  await acquirePointing(sim);

  sim.step("Cut line A");
  const wheel = await sim.watchBus({ rt: 1, sa: 2 });
  const cut = await sim.fault("platform", "no_response", { line: "A" });
  await wheel.expect({ line: "A", attempt: 0, errors: ["timeout"] }, { within: "500ms" });
  await wheel.expect({ line: "B", attempt: 1, errors: [] }, { within: "500ms" });

  sim.step("Fly on line B");
  await sim.expect(
    {
      "platform.failures": { equals: 0 },
      "dhs.obc.mode": { equals: "pointing" },
      ...(await attitudeNear(sim, 0, 0.1)),
    },
    { during: "1min" },
  );

  sim.step("Mend line A");
  await sim.clearFaults(cut);
  await wheel.expect({ line: "A", attempt: 0, errors: [] }, { within: "500ms" });
  await sim.wait("500ms"); // For a retry that was under way.
  await wheel.expectNone({ line: "B" }, { during: "5s" });
}

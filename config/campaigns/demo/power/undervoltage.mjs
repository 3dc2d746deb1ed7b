export const description = "The PCDU locks out and recovers at its two thresholds.";
export const requirements = ["EPS-3"];

const SUPPLYING = {
  "eps.pcdu.uvlo_active": { equals: "inactive" },
  "eps.pcdu.total_load": { equals: 30 },
  "eps.pcdu.lcl1.status": { equals: "on" },
};
const LOCKED_OUT = {
  "eps.pcdu.uvlo_active": { equals: "active" },
  "eps.pcdu.total_load": { equals: 0 },
  "eps.pcdu.lcl1.status": { equals: "off" },
};

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  // Of several faults on a port the last acts last, so there is no moment at the true voltage.
  const showVoltage = (/** @type {number} */ value) =>
    sim.fault("eps.battery.voltage", "stuck", { value });

  sim.step("Just above the lockout");
  await showVoltage(3.11);
  await sim.expect(SUPPLYING, { during: "2s" });

  sim.step("Just below it");
  await showVoltage(3.09);
  await sim.expect(LOCKED_OUT, { within: "500ms" });

  sim.step("Just below the recovery");
  await showVoltage(3.39);
  await sim.expect(LOCKED_OUT, { during: "2s" });

  sim.step("Just above it");
  await showVoltage(3.41);
  await sim.expect(SUPPLYING, { within: "500ms" });
}

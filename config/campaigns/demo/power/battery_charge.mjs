export const description = "The battery charges along the curve that the PCDU's taper gives.";
export const requirements = ["EPS-1"];

const CAPACITY = 20 * 3600; // C
const INITIAL_SOC = 0.8;
const VOLTAGE_SPAN = 4.2 - 3; // V, from empty to full
const RESISTANCE = 0.01; // Ω
const TAPER = 0.25 / 10; // V for each A of the limit

// The array has power to spare, so the taper sets the current: it is proportional to the charge
// that is missing, and both decay exponentially.
const AMPERES_WHEN_EMPTY = VOLTAGE_SPAN / (TAPER + RESISTANCE);
const missing = (/** @type {number} */ time) =>
  (1 - INITIAL_SOC) * Math.exp((-time * AMPERES_WHEN_EMPTY) / CAPACITY);

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  sim.step("Charge for ten minutes");
  await sim.wait("5s"); // For the loop through the PCDU to settle.
  await sim.expect(
    {
      "eps.solar_array.generated_power": { equals: 90 },
      "eps.battery.charge_current": { above: 0, below: 10 },
      "eps.battery.voltage": { below: 4.2 },
    },
    { during: "10min" },
  );

  sim.step("Compare with the curve");
  // Each tolerance is more than a second's worth of change, at the rate of the start.
  await sim.expect({
    "eps.battery.soc": { near: 1 - missing(sim.time), tolerance: 1e-4 },
    "eps.battery.charge_current": { near: AMPERES_WHEN_EMPTY * missing(sim.time), tolerance: 0.01 },
  });
}

export const description = "The battery supplies what the load uses in one eclipse.";
export const requirements = ["EPS-2"];

const EARTH_RADIUS = 6378.137e3; // m
const ORBIT_RADIUS = EARTH_RADIUS + 550e3;
const PERIOD = 2 * Math.PI * Math.sqrt(ORBIT_RADIUS ** 3 / 3.986004418e14);
// With the Sun in the orbit's plane. It is a few degrees out of it, which takes off under 1%.
const LONGEST_ECLIPSE = (PERIOD * Math.asin(EARTH_RADIUS / ORBIT_RADIUS)) / Math.PI;

const LOAD = 30; // W
// In the battery's 0.01 Ω, at the most current: that of the lowest voltage.
const MOST_LOSS = 0.01 * (LOAD / 3) ** 2;

/** In J, of 20 Ah whose voltage rises evenly from 3 to 4.2 V. */
const energy = (/** @type {number} */ soc) => 20 * 3600 * (3 * soc + (1.2 * soc ** 2) / 2);

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  sim.step("Enter the shadow");
  await sim.expect("aocs.body.illumination", { equals: 0, within: Math.ceil(PERIOD) });
  const dusk = { time: sim.time, soc: await sim.get("eps.battery.soc") };
  await sim.expect("eps.battery.charge_current", { below: 0, within: "1s" });

  sim.step("Live on the battery");
  await sim.expect(
    {
      "eps.solar_array.generated_power": { equals: 0 },
      "eps.pcdu.total_load": { equals: LOAD },
      "eps.pcdu.uvlo_active": { equals: "inactive" },
    },
    { during: "35min" },
  );

  sim.step("Leave the shadow");
  await sim.expect("aocs.body.illumination", { equals: 1, within: "1min" });
  const length = sim.time - dusk.time;
  const soc = await sim.expect("eps.battery.soc", { above: 0.4 });
  sim.verify("eclipse, s", length, { between: [0.99 * LONGEST_ECLIPSE, LONGEST_ECLIPSE + 1] });
  sim.verify("mean power from the cells, W", (energy(dusk.soc) - energy(soc)) / length, {
    between: [LOAD, LOAD + MOST_LOSS],
  });
  await sim.expect("eps.battery.charge_current", { above: 0, within: "1s" });
}

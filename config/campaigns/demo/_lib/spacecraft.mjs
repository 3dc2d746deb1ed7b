// What several procedures know of the demo spacecraft. A campaign does not search this folder for
// procedures, since its name begins with "_".

/** @typedef {import("/usr/share/orrery/procedure/orrery.js").Sim} Sim */

/** In seconds. */
export const TICK = 0.1;

/** The `pus.parameter_id` of each, from the SRDB. */
export const PARAMETER_ID = { mode: 0x4001, tcExecuted: 0x4006, targetW: 0x4020, targetZ: 0x4023 };

/** @param {number} degrees */
export const radians = (degrees) => (degrees * Math.PI) / 180;

/**
 * The conditions that the true attitude is within `tolerance` of a turn about z, on each axis.
 * An error of a small angle changes a quaternion by half as much.
 * @param {Sim} sim
 * @param {number} yaw In degrees.
 * @param {number} tolerance In degrees.
 */
export async function attitudeNear(sim, yaw, tolerance) {
  const half = radians(tolerance) / 2;
  // q and -q are the same attitude, and the tumble has decided which one the body has.
  const sign = Math.sign(await sim.get("aocs.body.quaternion_w"));
  const [w, z] = [sign * Math.cos(radians(yaw) / 2), sign * Math.sin(radians(yaw) / 2)];
  return {
    "aocs.body.quaternion_w": { near: w, tolerance: half },
    "aocs.body.quaternion_x": { near: 0, tolerance: half },
    "aocs.body.quaternion_y": { near: 0, tolerance: half },
    "aocs.body.quaternion_z": { near: z, tolerance: half },
  };
}

/**
 * Telecommands are lost until the transponder has locked, which takes it 2 s.
 * @param {Sim} sim
 */
export async function acquireLink(sim) {
  sim.step("Acquire the link");
  await sim.expect("ttc.ttc.has_lock", { equals: "locked", within: "3s" });
}

/**
 * Lets the wheels absorb the tumble, which is much quicker than detumbling.
 * @param {Sim} sim
 */
export async function acquirePointing(sim) {
  sim.step("Acquire pointing");
  // The scenario commands this at 1 min, and would undo an earlier command of ours.
  await sim.expect("dhs.obc.mode", { equals: "detumble", within: "61s" });
  await sim.setOnBoard("dhs.obc.mode_cmd", "pointing");
  // Half a turn at 0.02 rad/s takes 157 s, and the search for stars may come before it.
  await sim.expect("dhs.obc.pointing_error", { below: 0.1, within: "5min" });
  await sim.wait("1min"); // For the overshoot to die down.
}

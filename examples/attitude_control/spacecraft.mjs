// What both procedures know of the spacecraft.

/** @param {number} degrees */
const radians = (degrees) => (degrees * Math.PI) / 180;

/**
 * The quaternion of a turn about z.
 * @param {number} degrees
 */
export const yaw = (degrees) => ({
  w: Math.cos(radians(degrees) / 2),
  z: Math.sin(radians(degrees) / 2),
});

/**
 * The conditions that the true attitude is within 0.1° of that target, about each axis. The
 * computer's own error would hide a fault of its sensors.
 * @param {number} degrees About z.
 */
export function pointsAt(degrees) {
  const tolerance = radians(0.1) / 2; // A quaternion changes by half the angle.
  return {
    "aocs.body.quaternion_x": { near: 0, tolerance },
    "aocs.body.quaternion_y": { near: 0, tolerance },
    "aocs.body.quaternion_z": { near: yaw(degrees).z, tolerance },
  };
}

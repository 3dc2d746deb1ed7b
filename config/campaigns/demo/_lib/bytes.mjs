// The fields of a telecommand's data, which are big-endian. Spread them into one list.

/** @param {number} value */
export const uint16 = (value) => [value >>> 8, value & 0xff];

/** @param {number} value */
export const uint32 = (value) => [...uint16(value >>> 16), ...uint16(value & 0xffff)];

/** @param {number} value */
export function float64(value) {
  const bytes = new Uint8Array(8);
  new DataView(bytes.buffer).setFloat64(0, value);
  return [...bytes];
}

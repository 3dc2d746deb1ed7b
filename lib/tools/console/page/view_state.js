// What is on show lives in the address, so a reload keeps it and a copied link shares it.

const state = new URLSearchParams(location.hash.slice(1));

/** @param {string} key */
export function recall(key) {
  return state.getAll(key);
}

/**
 * @param {string} key
 * @param {string[]} values
 */
export function remember(key, values) {
  state.delete(key);
  values.forEach((value) => state.append(key, value));
  history.replaceState(null, "", `#${state}`);
}

// Numbers: writing them, and finding them.

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const FINE = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

/** @param {number} time */
export function seconds(time) {
  return `${time.toFixed(3)} s`;
}

/** At most four significant digits, but all of a whole number's. @param {number} value */
export function figure(value) {
  return (Math.abs(value) >= 1000 ? WHOLE : FINE).format(value);
}

/** The least of 1, 2, 5, 10, 20 and so on that is at least `length`. @param {number} length */
export function roundStep(length) {
  const power = 10 ** Math.floor(Math.log10(length));
  return power * ([1, 2, 5].find((factor) => factor * power >= length) ?? 10);
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/**
 * How many of `count` rising values are at most `limit`.
 * @param {number} count @param {(index: number) => number} valueAt @param {number} limit
 */
export function rank(count, valueAt, limit) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (valueAt(middle) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {Int32Array} column @param {number} limit */
export function rankIn(column, limit) {
  return rank(column.length, (index) => column[index], limit);
}

// The view is all that a reader has chosen. It lives in the address's fragment, so that it can be shared and Back restores it.

/**
 * @typedef {object} View
 * @property {number[]} devices the numbers of those to compare, counted from 1
 * @property {string} search
 * @property {boolean} differences
 * @property {string} filter
 * @property {string} type
 * @property {number} sort the overview's column, counted from 1; negative for descending, and 0 for none
 */

/**
 * Reads "1-3,7". Numbers that are no device's are dropped.
 * @param {string} ranges
 * @param {number} count of the devices
 * @returns {number[]}
 */
function parseRanges(ranges, count) {
  /** @type {number[]} */
  const numbers = [];
  for (const [, first, last = first] of ranges.matchAll(/(\d+)(?:-(\d+))?/g)) {
    for (let number = Math.max(Number(first), 1); number <= Math.min(Number(last), count); number++) {
      numbers.push(number);
    }
  }
  return numbers;
}

/**
 * @param {number[]} usual the devices to compare where the fragment names none
 * @param {number} count of the devices
 * @returns {View}
 */
function readView(usual, count) {
  const fields = new URLSearchParams(location.hash.slice(1));
  const devices = fields.get("devices");
  return {
    devices: devices === null ? usual : [...new Set(parseRanges(devices, count))],
    search: fields.get("search") ?? "",
    differences: fields.has("differences"),
    filter: fields.get("filter") ?? "",
    type: fields.get("type") ?? "",
    sort: parseInt(fields.get("sort") ?? "", 10) || 0,
  };
}

/**
 * @param {View} view
 * @param {boolean} isNewStep for Back to return from
 */
function writeView(view, isNewStep) {
  const fields = new URLSearchParams({ devices: view.devices.join(",") });
  for (const name of /** @type {const} */ (["search", "differences", "filter", "type", "sort"])) {
    if (view[name]) fields.set(name, String(view[name]));
  }
  const fragment = "#" + String(fields).replaceAll("%2C", ",");
  if (isNewStep) history.pushState(null, "", fragment);
  else history.replaceState(null, "", fragment);
}

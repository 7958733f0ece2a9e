// The overview has a row for each device, and is where they are sorted, filtered and chosen.

/**
 * @typedef {object} Device
 * @property {number} number
 * @property {HTMLTableRowElement} row
 * @property {HTMLInputElement} box
 * @property {string} text its name, vendor, type and figures
 * @property {string} report the name of its file
 */

class Overview {
  /**
   * @param {HTMLTableElement} table
   * @param {(word: string) => Set<number>} withExtension gives the devices that have an extension with the word in its name
   */
  constructor(table, withExtension) {
    this.table = table;
    this.withExtension = withExtension;
    this.sortedBy = 0;
    /** How many rows are laid out until the reader asks for all. A thousand take most of a second. */
    this.mostRows = 120;
    /** @type {Device[]} */
    this.devices = [...table.tBodies[0].rows].map((row, i) => {
      const box = /** @type {HTMLInputElement} */ (row.querySelector("input"));
      box.hidden = false;
      const cells = [...row.querySelectorAll("td:not(.report)")].map((cell) => cell.textContent);
      const report = row.querySelector(".report")?.textContent ?? "";
      return { number: i + 1, row, box, text: [row.dataset.words, ...cells].join(" ").toLowerCase(), report: report.toLowerCase() };
    });
    this.headings = [...table.rows[0].cells];
    for (const heading of this.headings) {
      heading.replaceChildren(Object.assign(document.createElement("button"), { type: "button", textContent: heading.textContent }));
    }
  }

  /** @param {View} view */
  show(view) {
    const tests = wordsOf(view.filter).map((word) => this.testFor(word));
    const chosen = new Set(view.devices);
    for (const device of this.devices) {
      const types = (device.row.dataset.types ?? "").split("+");
      device.row.hidden = !tests.every((test) => test(device)) || (view.type !== "" && !types.includes(view.type));
      device.box.checked = chosen.has(device.number);
    }
    if (view.sort !== this.sortedBy) this.sort(view.sort);
    this.shown().forEach((number, place) => this.devices[number - 1].row.classList.toggle("later", place >= this.mostRows));
  }

  /**
   * A word is taken for an extension or a file only where it fits no device, since "intel" is in those of other vendors' devices too.
   * @param {string} word
   * @returns {(device: Device) => boolean}
   */
  testFor(word) {
    if (this.devices.some((device) => device.text.includes(word))) return (device) => device.text.includes(word);
    const having = this.withExtension(word);
    return (device) => having.has(device.number) || device.report.includes(word);
  }

  /** @param {number} by as in a view */
  sort(by) {
    this.sortedBy = by;
    const column = Math.abs(by) > this.headings.length ? 0 : Math.max(Math.abs(by) - 1, 0);
    const collator = new Intl.Collator("en", { numeric: true });
    const keyed = this.devices.map(({ row }) => ({ row, key: row.cells[column].dataset.order ?? row.cells[column].textContent ?? "" }));
    const unknownLast = (/** @type {string} */ key) => Number(key === "?");
    keyed.sort((a, b) => unknownLast(a.key) - unknownLast(b.key) || Math.sign(by) * collator.compare(a.key, b.key));
    this.table.tBodies[0].append(...keyed.map(({ row }) => row));
    const direction = by > 0 ? "ascending" : "descending";
    this.headings.forEach((heading, i) => (heading.ariaSort = by !== 0 && i === column ? direction : null));
  }

  /** @returns {number[]} the devices that the filters leave, in the order shown */
  shown() {
    const left = this.devices.filter(({ row }) => !row.hidden);
    const places = new Map([...this.table.rows].map((row, place) => [row, place]));
    return left.sort((a, b) => Number(places.get(a.row)) - Number(places.get(b.row))).map(({ number }) => number);
  }
}

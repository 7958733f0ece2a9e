// Ties the controls to the view.

/** More columns than this take seconds to lay out. */
const mostColumns = 100;
/** A page of many devices starts by comparing this many. */
const firstColumns = 4;

/**
 * @template {HTMLElement} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
function find(selector, kind) {
  const element = document.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page lacks ${selector}`);
  return element;
}

const search = find("#search", HTMLInputElement);
const differences = find("#differences", HTMLInputElement);
const filter = find("#filter", HTMLInputElement);
const type = find("#type", HTMLSelectElement);
const more = find("#more", HTMLButtonElement);
const nothing = find("#nothing", HTMLElement);
const table = find("#comparison", HTMLTableElement);

const headings = [...find("#headings", HTMLTemplateElement).content.querySelectorAll("th")];
const usual = headings.map((_, i) => i + 1).slice(0, table.className === "grouped" ? firstColumns : undefined);
const comparison = new Comparison(table, headings);
const overview = new Overview(find("#overview table", HTMLTableElement), (word) => comparison.withExtension(word));

let view = readView(usual, headings.length);
/** What the comparison shows now, so that filtering the overview leaves its open lists alone. */
let compared = "";
/** The box that is being typed in. All its letters are one step for Back. */
let typingIn = "";

/**
 * @param {Counts} counts
 * @returns {string}
 */
function whyNothing(counts) {
  if (view.devices.length === 0) return "Choose the devices to compare in the table above.";
  if (counts.matching === 0) return `No property or value of the chosen devices matches “${view.search.trim()}”.`;
  return `The chosen devices differ in none of ${plural(counts.matching, "row")}. Switch off “Differences only” to see them.`;
}

function showComparison() {
  const words = wordsOf(view.search);
  const counts = comparison.show(view.devices.slice(0, mostColumns), words, view.differences);
  const rows = plural(counts.stated, "row");
  find("#count", HTMLOutputElement).value = counts.shown === counts.stated ? rows : `${counts.shown} of ${rows}`;
  nothing.hidden = counts.shown > 0;
  nothing.textContent = counts.shown > 0 ? "" : whyNothing(counts);
}

function goToFirstResult() {
  (table.hidden ? nothing : find(".legend", HTMLElement)).scrollIntoView({ inline: "nearest" });
  table.querySelector("mark")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function show() {
  search.value = view.search;
  differences.checked = view.differences;
  filter.value = view.filter;
  type.value = view.type;
  overview.show(view);
  const shown = overview.shown().length;
  more.hidden = shown <= overview.mostRows;
  more.textContent = `Show all ${shown}`;
  const listed = shown === headings.length ? `${shown} listed` : `${shown} of ${headings.length} listed`;
  const cut = view.devices.length > mostColumns ? `, of which the first ${mostColumns} are compared` : "";
  find("#choice", HTMLElement).textContent = `${listed}, ${view.devices.length} chosen${cut}`;
  const wanted = JSON.stringify([view.devices, view.search, view.differences]);
  if (wanted !== compared) showComparison();
  compared = wanted;
}

/**
 * @param {Partial<View>} changes
 * @param {string} [box] that was typed in
 */
function change(changes, box = "") {
  view = { ...view, ...changes };
  writeView(view, box === "" || box !== typingIn);
  typingIn = box;
  show();
  if (changes.search) goToFirstResult();
}

function restore() {
  view = readView(usual, headings.length);
  typingIn = "";
  show();
  if (view.search) goToFirstResult();
}

search.addEventListener("input", () => change({ search: search.value }, "search"));
filter.addEventListener("input", () => change({ filter: filter.value }, "filter"));
differences.addEventListener("change", () => change({ differences: differences.checked }));
type.addEventListener("change", () => change({ type: type.value }));
find("#choose-shown", HTMLElement).addEventListener("click", () => change({ devices: overview.shown() }));
find("#choose-none", HTMLElement).addEventListener("click", () => change({ devices: [] }));
more.addEventListener("click", () => {
  const next = overview.devices[overview.shown()[overview.mostRows] - 1];
  overview.mostRows = Infinity;
  show();
  next.box.focus();
});
for (const { box, number } of overview.devices) {
  box.addEventListener("change", () => change({ devices: box.checked ? [...view.devices, number] : view.devices.filter((other) => other !== number) }));
}
overview.headings.forEach((heading, i) => heading.addEventListener("click", () => change({ sort: view.sort === i + 1 ? -view.sort : i + 1 })));
window.addEventListener("popstate", restore);
new ResizeObserver(([{ contentRect }]) => document.documentElement.style.setProperty("--head", `${contentRect.height}px`)).observe(find("#comparison thead", HTMLElement));

find(".sheet", HTMLElement).classList.remove("loading");
search.hidden = false;
find("#filters", HTMLElement).hidden = headings.length === 1;
restore();

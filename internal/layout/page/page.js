"use strict";
(() => {
  const search = /** @type {HTMLInputElement | null} */ (document.getElementById("search"));
  const differences = /** @type {HTMLInputElement | null} */ (document.getElementById("differences"));
  const count = /** @type {HTMLOutputElement} */ (document.getElementById("count"));
  if (!search) return;

  const topics = [...document.querySelectorAll("tbody")].map((body) => ({
    body,
    rows: [...body.rows].slice(1).map((row) => ({ row, text: `${body.rows[0].textContent} ${row.textContent}`.toLowerCase() })),
  }));

  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    let shown = 0;
    let total = 0;
    for (const { body, rows } of topics) {
      const before = shown;
      for (const { row, text } of rows) {
        const wanted = words.every((word) => text.includes(word)) && (!differences?.checked || row.classList.contains("differs"));
        row.hidden = !wanted;
        shown += Number(wanted);
      }
      total += rows.length;
      body.hidden = shown === before;
    }
    count.value = shown === total ? `${total} rows` : `${shown} of ${total} rows`;
  };

  search.hidden = false;
  search.addEventListener("input", filter);
  differences?.addEventListener("change", filter);
  filter();
})();

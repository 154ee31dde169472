"use strict";

const names = new Intl.Collator(document.documentElement.lang, { numeric: true });

// Empty cells come last in either direction.
function sortBy(table, heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const numeric = heading.classList.contains("number");
  const rows = Array.from(table.tBodies[0].rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: (cell.dataset.value ?? cell.textContent).replace("∞", "Infinity") };
  });
  rows.sort((a, b) => {
    if (!a.key || !b.key) return !a.key - !b.key;
    return sign * (numeric ? a.key - b.key : names.compare(a.key, b.key));
  });
  table.tBodies[0].append(...rows.map(({ row }) => row));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

// Mark a point everywhere, and go from a figure to its row or from a row to the figure.
function choose(clicked) {
  const same = [];
  for (const element of document.querySelectorAll("[data-point]")) {
    if (element.classList.toggle("chosen", element.dataset.point === clicked.dataset.point)) {
      same.push(element);
    }
  }
  same.find((element) => element.tagName !== clicked.tagName)?.scrollIntoView({ block: "center" });
}

for (const table of document.querySelectorAll(".sortable")) {
  for (const heading of table.tHead.lastElementChild.cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(table, heading));
  }
}

document.addEventListener("click", (event) => {
  const clicked = event.target.closest("[data-point]");
  // Dragging over a row selects text to copy, and should not leave it.
  if (clicked && getSelection().isCollapsed) choose(clicked);
});

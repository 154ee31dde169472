// Tables of points: sorting, the search and the filter.

const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });

// Words with a rank, such as levels, begin with the most severe. Empty cells always come last.
function sortBy(table, heading) {
  const rows = Array.from(table.tBodies[0].rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    const key = (cell.dataset.value ?? cell.textContent).replace("∞", "Infinity");
    return { row, key, ranked: "value" in cell.dataset };
  });
  const numeric = heading.classList.contains("number");
  const ranked = !numeric && rows.some((row) => row.ranked);
  const sign = { ascending: -1, descending: 1 }[heading.getAttribute("aria-sort")] ?? (ranked ? -1 : 1);
  rows.sort((a, b) => {
    if (!a.key || !b.key) return !a.key - !b.key;
    return sign * (numeric || ranked ? a.key - b.key : collator.compare(a.key, b.key));
  });
  table.tBodies[0].append(...rows.map(({ row }) => row));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

function asButton(cell) {
  const button = document.createElement("button");
  button.append(...cell.childNodes);
  return cell.appendChild(button);
}

const tables = all(".sortable").map((table) => {
  const [headings, body] = [[...table.tHead.lastElementChild.cells], table.tBodies[0]];
  for (const heading of headings) {
    asButton(heading);
    heading.addEventListener("click", () => sortBy(table, heading));
  }
  const repeated = headings.filter((heading) => ["limit", "verdict"].includes(heading.dataset.key));
  for (const row of body.rows) {
    const holders = [asButton(row.cells[0]), row.cells[0]];
    holders[0].tabIndex = -1;
    repeated.slice(0, 2).forEach((heading, index) => {
      const { textContent, className } = row.cells[heading.cellIndex];
      Object.assign(holders[index].dataset, { state: textContent, tone: className });
    });
  }
  body.addEventListener("click", (event) => {
    const row = event.target.closest("tr");
    // Dragging over a row selects text to copy, and should not leave it.
    if (row && (!event.detail || getSelection().isCollapsed)) choose(row.dataset.point, row);
  });
  const empty = add(table.closest(".listing"), "p", { class: "note screen hidden" }, data.words.none_found);
  return { body, empty, restart: steerByArrows(body, () => all("tr:not(.hidden) button", body)) };
});

// Returns the names that match.
function applyFilter() {
  const plain = (text) => text.normalize("NFKC").toLowerCase().trim();
  const [sought, option] = [plain(byId("search").value), byId("filter").selectedOptions[0]];
  const matches = (name) =>
    plain(name).includes(sought) && (!option.value || states.get(name)?.[option.dataset.key] === option.value);
  const [active, found] = [Boolean(sought || option.value), [...states.keys()].filter(matches)];
  for (const { body, empty, restart } of tables) {
    const shown = [...body.rows].filter((row) => !row.classList.toggle("hidden", !matches(row.dataset.point)));
    empty.classList.toggle("hidden", shown.length > 0);
    restart();
  }
  for (const spot of all(".spot")) spot.classList.toggle("found", active && matches(spot.dataset.point));
  byId("found").value = active ? data.words.found.replace("{shown}", found.length).replace("{total}", states.size) : "";
  return found.sort((a, b) => (plain(b) === sought) - (plain(a) === sought));
}

// Unless a table or a figure with a match is on the screen, go to the first table that has one.
function filterAndShow() {
  applyFilter();
  const onScreen = (element) => {
    const box = element.getBoundingClientRect();
    return box.top > 44 && box.bottom < innerHeight;
  };
  const matches = all(".sortable tbody tr:not(.hidden), .spot.found");
  if (matches.some(onScreen)) return;
  matches.find((element) => element.tagName === "TR")?.closest(".listing").scrollIntoView();
}

byId("filter")?.addEventListener("change", filterAndShow);
byId("search")?.addEventListener("input", filterAndShow);
byId("search")?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  const [first] = applyFilter();
  if (first !== undefined) choose(first);
});

// The chosen point of a series: its curve, and its values at every epoch.

const histories = data.quantities.filter((quantity) => quantity.history);
let drawn = []; // the readings of the curve, with their places

// The curve is of the wanted quantity, or else of the largest change. Returns whether there is one.
function showHistory(name, wanted) {
  const own = histories.filter((quantity) => readingsOf(quantity, name).length);
  const cut = !own.length && histories.some((quantity) => !quantity.whole);
  const shown = Boolean(own.length || cut);
  byId("point").hidden = !shown;
  document.documentElement.classList.toggle("with-point", shown);
  if (!shown) return false;
  byId("point-name").textContent = name;
  byId("point-states").textContent = cut ? data.words.not_kept : Object.values(states.get(name) ?? {}).join(" · ");

  const menu = byId("quantity");
  const size = (quantity) => (quantity.decimals > 2 ? -1 : Math.abs(readingsOf(quantity, name).at(-1).value));
  const first = own.includes(wanted) ? wanted : own.toSorted((a, b) => size(b) - size(a))[0];
  menu.replaceChildren(...own.map((each) => new Option(each.title, histories.indexOf(each), false, each === first)));
  menu.hidden = cut;
  listHistory(name, own);
  drawCurve();
  return true;
}

// The latest epoch comes first.
function listHistory(name, quantities) {
  byId("history").replaceChildren();
  byId("history").scrollTop = 0;
  const table = add(byId("history"), "table", { class: "data" });
  const [head, body] = [table.createTHead().insertRow(), table.createTBody()];
  add(head, "th", { scope: "col" }, data.dated ? data.words.date : data.words.epoch);
  for (const { title } of quantities) add(head, "th", { scope: "col", class: "number" }, title);
  const columns = quantities.map((each) => new Map(readingsOf(each, name).map((one) => [one.epoch, worded(each, one)])));
  for (let epoch = data.labels.length - 1; epoch >= 0; epoch--) {
    if (!columns.some((column) => column.has(epoch))) continue;
    const row = add(body, "tr", { "data-epoch": epoch });
    add(row, "td", {}, data.labels[epoch]);
    for (const column of columns) add(row, "td", { class: "number" }, column.get(epoch) ?? "");
  }
}

// As in the figures, an outlier does not set the scale.
function drawCurve() {
  const [svg, quantity] = [byId("curve"), histories[byId("quantity").value]];
  svg.replaceChildren();
  drawn = [];
  if (byId("point").hidden || !quantity) return;
  const readings = readingsOf(quantity, chosen);
  const limits = quantity.limits[quantity.byName.get(chosen).limits] ?? [];
  const heights = [...readings.filter((one) => !one.outlier).map((one) => one.value), ...limits.map(([value]) => value)];
  const [least, most] = [Math.min, Math.max].map((pick) => heights.reduce((a, b) => pick(a, b), 0));
  const margin = 0.1 * (most - least) || 1;
  const [low, high, { width, height }] = [least - margin, most + margin, svg.getBoundingClientRect()];
  const [left, right, bottom, times] = [46, width - 8, height - 20, data.times];
  const x = (epoch) => left + ((times[epoch] - times[0]) / (times.at(-1) - times[0])) * (right - left);
  const y = (value) => 6 + ((high - Math.min(high, Math.max(low, value))) / (high - low)) * (bottom - 6);

  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power * 5 >= high - low - 1e-12);
  for (let tick = Math.ceil(low / step); tick * step <= high; tick++) {
    const level = y(tick * step);
    add(svg, "path", { d: `M${left} ${level}H${right}`, stroke: tick ? "#e4e4e4" : "#777" });
    add(svg, "text", { x: left - 5, y: level + 4, "text-anchor": "end" }, +(tick * step).toPrecision(6));
  }
  add(svg, "text", { x: left, y: height - 4 }, data.labels[0]);
  add(svg, "text", { x: right, y: height - 4, "text-anchor": "end" }, data.labels.at(-1));
  let [lastLevel, free] = [Infinity, 0];
  for (const [value, level, start, end] of limits.toSorted((a, b) => a[0] - b[0])) {
    const [from, to] = [x(start), x(Math.min(end ?? Infinity, times.length - 1))];
    add(svg, "path", { d: `M${from} ${y(value)}H${to}`, stroke: "#a4162c", "stroke-dasharray": "5 3" });
    const at = Math.max(from + 3, lastLevel - y(value) < 13 ? free : 0);
    const label = add(svg, "text", { x: at, y: y(value) - 3, fill: "#a4162c" }, `${level} ${+value.toPrecision(4)}`);
    [lastLevel, free] = [y(value), at + label.getComputedTextLength() + 10];
  }
  drawn = readings.map((reading) => ({ reading, x: x(reading.epoch), y: y(reading.value) }));
  const points = drawn.filter(({ reading }) => !reading.outlier).map((at) => `${at.x},${at.y}`).join(" ");
  add(svg, "polyline", { points, fill: "none", stroke: "#004488", "stroke-width": 1.5 });
  for (const at of drawn) {
    if (at.reading.outlier) add(svg, "path", { d: `M${at.x - 4} ${at.y - 4}l8 8m0 -8l-8 8`, stroke: "#a4162c", "stroke-width": 1.5 });
    else if (drawn.length <= 60) add(svg, "circle", { cx: at.x, cy: at.y, r: 2.5, fill: "#004488" });
  }
}

function pointAtCurve(event) {
  if (!drawn.length) return;
  const box = byId("curve").getBoundingClientRect();
  const away = (at) => Math.hypot(box.left + at.x - event.clientX, (box.top + at.y - event.clientY) / 10);
  const { reading } = drawn.reduce((a, b) => (away(b) < away(a) ? b : a));
  byId("history").querySelector(".chosen")?.classList.remove("chosen");
  const row = byId("history").querySelector(`[data-epoch="${reading.epoch}"]`);
  row.classList.add("chosen");
  row.scrollIntoView({ block: "nearest" });
  showTip(readingTip(chosen, histories[byId("quantity").value], reading), event);
}

function closeHistory() {
  const from = chosenAt;
  if (byId("point").contains(document.activeElement)) (from?.querySelector("button") ?? from)?.focus();
  showTip("");
  choose(null);
}

for (const kind of ["pointermove", "click"]) byId("curve").addEventListener(kind, pointAtCurve);
byId("curve").addEventListener("pointerleave", () => showTip(""));
byId("quantity").addEventListener("change", drawCurve);
byId("close").addEventListener("click", closeHistory);
addEventListener("resize", drawCurve);

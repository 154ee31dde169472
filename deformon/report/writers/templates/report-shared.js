// What the page knows, the tip, and the chosen point. A user's text is only ever set as text.

const data = JSON.parse(document.getElementById("data").textContent);
const states = new Map(data.states);
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function add(parent, tag, attributes = {}, text = "") {
  const namespace = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(namespace, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

// A curve's readings as {epoch, value, outlier}, unpacked on first use.
function readingsOf(quantity, name) {
  quantity.byName ??= new Map(quantity.curves.map((curve) => [curve.name, curve]));
  const curve = quantity.byName.get(name);
  if (!curve) return [];
  return (curve.readings ??= curve.values.split(",").flatMap((digits, epoch) => {
    const value = digits / 10 ** quantity.decimals;
    return digits ? [{ epoch, value, outlier: curve.outliers.includes(epoch) }] : [];
  }));
}

function worded(quantity, { value, outlier }) {
  return value.toFixed(quantity.decimals) + (outlier ? ` (${data.words.outlier})` : "");
}

function readingTip(name, quantity, reading) {
  return `${name}\n${data.labels[reading.epoch]}\n${quantity.title}: ${worded(quantity, reading)}`;
}

function showTip(text, event) {
  const tip = byId("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, room))}px`;
  tip.style.top = `${Math.max(4, event.clientY - tip.offsetHeight - 10)}px`;
}
addEventListener("scroll", (event) => event.target === byId("history") || showTip(""), true);

// Mark a point everywhere. A series shows its history. Otherwise the page goes from a figure to
// the point's row, or from a row to the figure.
let chosen = null;
let chosenAt = null;
function choose(name, from = null, quantity = null) {
  [chosen, chosenAt] = [name, from];
  const same = all("[data-point]").filter((element) =>
    element.classList.toggle("chosen", element.dataset.point === name));
  traceCurves(name);
  if (showHistory(name, quantity)) {
    from?.scrollIntoView({ block: "nearest", inline: "nearest" });
    return;
  }
  const other = same.find((element) => element.tagName !== from?.tagName && element.offsetParent);
  other?.scrollIntoView({ block: "center", inline: "nearest" });
  (other?.querySelector("button") ?? other)?.focus({ preventScroll: true });
}

// A group of buttons is one stop for the Tab key, and the arrow keys move within it.
function steerByArrows(group, buttons) {
  const enterAt = (button) => {
    for (const other of all("[tabindex='0']", group)) other.tabIndex = -1;
    if (button) button.tabIndex = 0;
  };
  enterAt(buttons()[0]);
  group.addEventListener("focusin", (event) => enterAt(event.target));
  group.addEventListener("keydown", (event) => {
    const [own, steps] = [buttons(), { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }];
    const next = { Home: 0, End: own.length - 1 }[event.key] ?? own.indexOf(event.target) + steps[event.key];
    if (Number.isNaN(next)) return;
    event.preventDefault();
    own[next]?.focus();
  });
  return () => enterAt(buttons()[0]);
}

document.addEventListener("click", (event) => {
  if (!event.target.closest("summary")) byId("contents").open = false;
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  byId("contents").open = false;
  closeHistory();
});

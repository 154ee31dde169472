// Figures: the pointer means the point whose mark or curve is nearest, whichever lies on top.

const REACH = 24; // px
const pictures = all(".picture").map((element, index) => ({
  element,
  panels: data.panels[index],
  spots: all(".spot", element).sort((a, b) => collator.compare(a.dataset.point, b.dataset.point)),
}));

// A curve's readings with their places, as fractions of the picture.
function placed(panel, name) {
  const [a, b, c, d, top, bottom] = panel.frame;
  panel.places ??= new Map();
  if (!panel.places.has(name)) {
    const level = ({ value }) => Math.min(bottom, Math.max(top, c + d * value));
    const place = (reading) => ({ reading, x: a + b * data.times[reading.epoch], y: level(reading) });
    panel.places.set(name, readingsOf(data.quantities[panel.quantity], name).map(place));
  }
  return panel.places.get(name);
}

// The marks and curves within reach as {name, away, tip}, the nearest first.
function within(picture, event) {
  const box = picture.element.getBoundingClientRect();
  const offset = (x, y) => [box.left + x * box.width - event.clientX, box.top + y * box.height - event.clientY];
  const found = picture.spots.map((spot) => {
    const [name, style] = [spot.dataset.point, spot.style];
    const away = Math.hypot(...offset(parseFloat(style.left) / 100, parseFloat(style.top) / 100));
    return { name, away, tip: () => markTip(picture, name) };
  });
  for (const panel of picture.panels) {
    for (const name of panel.names) {
      let [best, before] = [{ away: Infinity }, null];
      const places = placed(panel, name);
      const left = (event.clientX - REACH - box.left) / box.width;
      for (const [index, at] of places.entries()) {
        if (places[index + 2]?.x < left) continue;
        if (before?.x > REACH) break;
        const [x, y] = offset(at.x, at.y);
        const from = before && !at.reading.outlier ? before : { x, y };
        const [dx, dy] = [x - from.x, y - from.y];
        const share = dx ? Math.min(1, Math.max(0, -(from.x * dx + from.y * dy) / (dx * dx + dy * dy))) : 1;
        // A reading itself wins over another curve that only passes by.
        const away = Math.min(Math.hypot(x, y), Math.hypot(from.x + share * dx, from.y + share * dy) + 2);
        if (away < best.away) best = { away, reading: share < 0.5 ? from.reading : at.reading };
        if (!at.reading.outlier) before = { x, y, reading: at.reading };
      }
      found.push({ name, away: best.away, tip: () => readingTip(name, data.quantities[panel.quantity], best.reading) });
    }
  }
  return found.filter(({ away }) => away < REACH).sort((a, b) => a.away - b.away);
}

// The end of a curve gives its last reading, and any other mark its row of the first table.
function markTip(picture, name) {
  const panel = picture.panels.find((each) => each.names.includes(name));
  const last = panel && placed(panel, name).at(-1);
  if (last) return readingTip(name, data.quantities[panel.quantity], last.reading);
  return [name, ...Object.values(states.get(name) ?? {})].join("\n");
}

function traceCurves(name) {
  for (const trace of all(".trace")) trace.remove();
  for (const { element, panels } of pictures) {
    for (const panel of panels.filter(({ names }) => names.length > 1 && names.includes(name))) {
      const svg = add(element, "svg", { class: "trace screen", viewBox: "0 0 1 1", preserveAspectRatio: "none" });
      const sound = placed(panel, name).filter(({ reading }) => !reading.outlier);
      add(svg, "polyline", { points: sound.map(({ x, y }) => `${x},${y}`).join(" ") });
    }
  }
}

for (const picture of pictures) {
  const { element, spots } = picture;
  const quantity = data.quantities[picture.panels[0]?.quantity];
  const point = (near, event) => {
    for (const spot of spots) spot.classList.toggle("near", spot.dataset.point === near?.name);
    element.style.cursor = near ? "pointer" : "";
    showTip(near?.tip(), event);
  };
  steerByArrows(element, () => spots);
  element.addEventListener("pointermove", (event) => point(within(picture, event)[0], event));
  element.addEventListener("pointerleave", () => point());
  let last = null;
  element.addEventListener("click", (event) => {
    if (!event.detail) return choose(event.target.dataset.point, event.target, quantity); // by a key
    const found = within(picture, event);
    if (!found.length) return;
    // Marks that lie on each other take turns, if the same place is clicked again.
    const tied = [...new Set(found.filter(({ away }) => away < found[0].away + 1).map(({ name }) => name))];
    const again = last && Math.hypot(event.offsetX - last.offsetX, event.offsetY - last.offsetY) < 1;
    const name = tied[again ? (tied.indexOf(chosen) + 1) % tied.length : 0];
    last = { offsetX: event.offsetX, offsetY: event.offsetY };
    const spot = spots.find((each) => each.dataset.point === name);
    spot?.focus({ preventScroll: true });
    choose(name, spot, quantity);
    if (picture.panels.length) point(found.find((each) => each.name === name), event);
  });
}

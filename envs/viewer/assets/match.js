// Unpacks the match that the page carries, and holds the small helpers that the other scripts share.
// The scripts are joined into one module, in the order that page.py gives.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

/** An element with these properties and children. Strings become text nodes, so no name is ever read as markup. */
function element(tag, { color, share, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  if (color) node.style.setProperty("--team", color);
  if (share !== undefined) node.style.setProperty("--share", clamp(share, 0, 1));
  node.append(...children);
  return node;
}

/** `color` ("#rrggbb") with an opacity. */
function faded(color, opacity) {
  return color + Math.round(clamp(opacity, 0, 1) * 255).toString(16).padStart(2, "0");
}

/** Gives a canvas one pixel per screen pixel, and returns its context, in CSS pixels. */
function fitCanvas(canvas) {
  const ratio = window.devicePixelRatio || 1;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * ratio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  return pen;
}

/** The match, as page.py packed it: gzipped JSON in base64. */
async function loadMatch() {
  const packed = new Blob([bytesOf(byId("match").textContent)]);
  const match = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const figures = match.figures.map((row) => Object.fromEntries(match.figure_fields.map((name, at) => [name, row[at]])));
  for (const view of match.views) {
    view.firstSeen = new Map();
    for (const [tick, scene] of view.scenes.entries()) {
      scene.tick = tick; // a staged game may begin later than at 0
      scene.figures = scene.figures.map((number) => figures[number]);
      scene.byUnit = new Map(scene.figures.map((figure) => [figure.unit, figure]));
      for (const unit of scene.byUnit.keys()) if (!view.firstSeen.has(unit)) view.firstSeen.set(unit, scene.tick);
    }
  }
  const { units, kits, teams } = match.backdrop;
  for (const figure of match.views[0].scenes[0].figures) {
    const [unit, { name, ...kit }] = [units[figure.unit], kits[figure.kit]];
    Object.assign(unit, kit, { index: figure.unit, kit: name, color: teams[unit.team].color, player: match.unit_players[figure.unit] });
  }
  return match;
}

/** What goes on inside a unit shows only in the truth, in its team's view and in its own. */
function knowsMind(view, unit) {
  return view.unit === null ? view.team === null || view.team === unit.team : view.unit === unit.index;
}

/** Whose knowledge a view other than the truth is. */
function seer(backdrop, view) {
  if (view.unit !== null) return backdrop.units[view.unit].name;
  const { name } = backdrop.teams[view.team];
  return backdrop.private ? `all of ${name} together` : name;
}

/** A view learns another's kit when it first sees it. */
function kitName(view, tick, index, unit) {
  return view.firstSeen.get(index) <= tick ? unit.kit : "?";
}

// Unpacks a match, and holds the small helpers that the other scripts share.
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

/** The match, as packing.py gives it. */
function unpack({ part, ...match }) {
  const { units, teams } = match.backdrop;
  units.forEach((unit, index) => Object.assign(unit, { index, color: teams[unit.team].color, player: match.unit_players[index] }));
  for (const view of match.views) Object.assign(view, { scenes: [], log: [], firstSeen: new Map() });
  extend(Object.assign(match, { actions: [], explanations: [] }), part);
  return match;
}

/** Replaces the ticks from `part.start` on. A unit's kit is learnt from its first figure that has one. */
function extend(match, { start, ...part }) {
  const { units, kits } = match.backdrop;
  Object.assign(kits, part.kits);
  const figures = part.figures.map((row) => Object.fromEntries(match.figure_fields.map((name, at) => [name, row[at]])));
  for (const figure of figures.filter(({ kit }) => kit >= 0)) {
    const { name, ...kit } = kits[figure.kit];
    Object.assign(units[figure.unit], kit, { kit: name });
  }
  for (const name of ["actions", "explanations"]) match[name] = match[name].slice(0, start).concat(part[name]);
  match.views.forEach((view, index) => {
    view.scenes.length = start;
    view.log = view.log.filter(({ tick }) => tick < start).concat(part.views[index].log);
    for (const [unit, tick] of view.firstSeen) if (tick >= start) view.firstSeen.delete(unit);
    for (const scene of part.views[index].scenes) {
      scene.tick = view.scenes.push(scene) - 1; // a staged game may begin later than at 0
      scene.figures = scene.figures.map((number) => figures[number]);
      for (const site of scene.sites) site.cells = part.areas[site.cells];
      scene.byUnit = new Map(scene.figures.map((figure) => [figure.unit, figure]));
      for (const { unit, kit } of scene.figures) if (kit >= 0 && !view.firstSeen.has(unit)) view.firstSeen.set(unit, scene.tick);
    }
  });
}

/** The units that are not left out of this game. */
function takingPart({ backdrop, views }) {
  return backdrop.units.filter(({ index }) => !views[0].scenes[0].absent.includes(index));
}

/** What goes on inside a unit shows only in the truth, in its team's view and in its own. */
function knowsMind(view, unit) {
  return view.unit === null ? view.team === null || view.team === unit.team : view.unit === unit.index;
}

/** Whose knowledge a view other than the truth is. */
function seer(backdrop, view) {
  if (view.unit !== null) return backdrop.units[view.unit].name;
  const { name } = backdrop.teams[view.team];
  return backdrop.private[view.team] ? `all of ${name} together` : name;
}

/** A view learns another's kit when it first sees it. */
function kitName(view, tick, index, unit) {
  return view.firstSeen.get(index) <= tick ? unit.kit : "?";
}

// Draws what a scenario's own effects add: terrain, pickups, areas, statuses, pushes and criticals.

const TOKEN = 0.34; // a pickup's radius, in cells
const STAR = Array.from({ length: 16 }, (_, corner) => {
  const radius = corner % 2 ? 1 : 0.54;
  return [Math.cos, Math.sin].map((axis) => radius * axis((corner / 16) * TURN));
});

/** How far a figure sees, with its statuses. */
function sightRange(backdrop, figure) {
  const sights = figure.statuses.map(([status]) => backdrop.statuses[status].sight).filter(Boolean);
  return sights.length ? Math.min(...sights) + 0.5 : backdrop.sight_range;
}

function drawIcon(pen, { color, shape }, x, y, radius, opacity = 1) {
  polygon(pen, shape, x, y, radius);
  fill(pen, faded(color, opacity));
}

/** The same icon, for the panels. */
function iconElement({ color, shape }) {
  const node = element("i", { className: "icon", color });
  node.style.clipPath = `polygon(${shape.map((corner) => corner.map((at) => `${50 + 50 * at}%`).join(" "))})`;
  return node;
}

function drawTiles({ pen, backdrop, icons }) {
  for (const [x, y, kind] of backdrop.tiles) {
    const icon = icons[backdrop.tile_kinds[kind].icon];
    pen.fillStyle = faded(icon.color, 0.22);
    pen.fillRect(x, y, 1, 1);
    for (const [dx, dy] of [[0.3, 0.32], [0.7, 0.68]]) drawIcon(pen, icon, x + dx, y + dy, 0.19, 0.6);
  }
}

/** A bright token if it is there, a ring that fills while it is gone, and a dashed one if that is not known. */
function drawPickups({ pen, backdrop, icons, palette }, scene) {
  backdrop.pickups.forEach(([left, top, kind], pickup) => {
    const { icon: name, returns } = backdrop.tile_kinds[kind];
    const [icon, wait, x, y] = [icons[name], scene.pickups[pickup], left + 0.5, top + 0.5];
    arc(pen, x, y, TOKEN);
    if (wait === null) {
      pen.setLineDash([0.1, 0.167]);
      stroke(pen, faded(icon.color, 0.6), 0.05);
      pen.setLineDash([]);
      drawIcon(pen, icon, x, y, 0.22, 0.42);
    } else if (wait) {
      stroke(pen, faded(icon.color, 0.22), 0.05);
      arc(pen, x, y, TOKEN, -TURN / 4, TURN * (0.75 - wait / returns));
      stroke(pen, faded(icon.color, 0.8), 0.05);
    } else {
      stroke(pen, faded(icon.color, 0.22), 0.22);
      fill(pen, palette.ink);
      stroke(pen, icon.color, 0.06);
      drawIcon(pen, icon, x, y, 0.22);
    }
  });
}

/** In its caster's colour and ever stronger while it is wound up, and as a flash when it lands. */
function drawArea({ pen, backdrop, palette }, area, before, progress) {
  const team = backdrop.units[area.caster].color;
  const landed = area.progress >= 1;
  const earlier = before.areas.find((other) => other.caster === area.caster && other.progress < 1)?.progress ?? 0;
  const color = landed ? palette[area.hostile ? "hit" : "heal"] : team;
  const woundUp = earlier + (area.progress - earlier) * progress;
  pen.beginPath();
  for (const cell of area.cells) pen.rect(...cell, 1, 1);
  fill(pen, faded(color, landed ? 0.6 - 0.3 * progress : 0.08 + 0.22 * woundUp));
  outline(pen, area.cells);
  pen.setLineDash(landed ? [] : [0.1, 0.3, 0.2, 0.3, 0.1, 0]);
  stroke(pen, team, 0.07);
  pen.setLineDash([]);
  arc(pen, area.x + 0.5, area.y + 0.5, 0.16);
  stroke(pen, color, 0.06);
}

/** A streak that widens from where the unit stood, with chevrons that point its way. */
function drawTrail({ pen }, { x, y, unit, trail }) {
  const [dx, dy] = [x - trail.x - 0.5, y - trail.y - 0.5];
  const length = Math.hypot(dx, dy);
  pen.save();
  pen.translate(trail.x + 0.5, trail.y + 0.5);
  pen.rotate(Math.atan2(dy, dx));
  polygon(pen, [[-0.25, 0], [length, -BODY], [length, BODY]], 0, 0, 1);
  fill(pen, faded(unit.color, 0.3));
  for (let tip = 0.2; tip < length - 0.5; tip += 0.5) {
    for (const side of [-0.16, 0.16]) line(pen, tip, 0, tip - 0.18, side, unit.color, 0.07);
  }
  pen.restore();
}

function drawCritical({ pen, palette }, [x, y], progress) {
  polygon(pen, STAR, x + 0.5, y + 0.5, 0.5 + 0.36 * Math.min(1, 2.5 * progress));
  stroke(pen, palette.harm, 0.14);
  fill(pen, palette.hit);
}

/** A row of icons at its feet. */
function drawStatuses({ pen, backdrop, icons, palette }, { x, y, figure: { statuses } }) {
  const spacing = Math.min(0.36, 1.2 / statuses.length);
  statuses.forEach(([status], place) => {
    const left = x + (place - (statuses.length - 1) / 2) * spacing;
    arc(pen, left, y + 0.48, 0.2);
    fill(pen, palette.ink);
    drawIcon(pen, icons[backdrop.statuses[status].icon], left, y + 0.48, 0.155);
  });
}

// Draws the units of one scene, and what passes between them: wind-ups, hits, noises and speech.

const BODY = 0.39; // a unit's radius, in cells

/** A figure with the place and angle at which it is drawn, part of the way from where it was. */
function placeActor(figure, before, scene, progress, backdrop) {
  const walked = before?.alive && !before.age && Math.max(Math.abs(before.x - figure.x), Math.abs(before.y - figure.y)) <= 1;
  const trail = scene.trails.find(({ unit }) => unit === figure.unit);
  const from = walked || trail ? before : figure;
  const between = (a, b) => a + (b - a) * progress;
  const turn = ((figure.facing - from.facing + 12) % 8) - 4;
  return {
    figure,
    trail,
    unit: backdrop.units[figure.unit],
    x: between(from.x, figure.x) + 0.5,
    y: between(from.y, figure.y) + 0.5,
    angle: angleOf(from.facing + turn * progress),
    health: between(from.health, figure.health),
  };
}

function drawActors(field, scene, progress, chosen, destination) {
  const { pen, actors, palette } = field;
  const actorOf = new Map(actors.map((actor) => [actor.figure.unit, actor]));
  const present = actors.filter(({ figure }) => figure.alive && !figure.age);
  for (const actor of actors) {
    if (!actor.figure.alive) drawFallen(field, actor);
    else if (actor.figure.age) drawGhost(field, actor);
  }
  for (const [unit, direction] of Object.entries(scene.noises)) drawNoise(field, actorOf.get(Number(unit)), direction, progress);
  for (const actor of actors.filter(({ trail }) => trail)) drawTrail(field, actor);
  for (const actor of present) drawCast(field, actor, actorOf.get(actor.figure.target), progress);
  for (const cell of scene.criticals) drawCritical(field, cell, progress);
  const changes = Object.entries(scene.changes)
    .filter(([unit]) => actorOf.has(Number(unit)))
    .map(([unit, amount]) => ({ ...actorOf.get(Number(unit)), amount, color: amount > 0 ? palette.heal : palette.hit }));
  for (const { x, y, color } of changes) {
    arc(pen, x, y, BODY + 0.1 + 0.22 * progress);
    fill(pen, faded(color, 0.55 - 0.3 * progress));
  }
  for (const actor of present) drawBody(field, actor, progress);
  for (const actor of present) drawHealth(field, actor);
  for (const actor of present) drawStatuses(field, actor);
  for (const actor of present.filter(({ figure }) => figure.carrying)) drawLoad(field, actor);
  for (const { x, y, amount, color } of changes) {
    field.write(amount > 0 ? `+${amount}` : `−${-amount}`, x, y - 0.72 - 0.2 * progress, 0.38, color, true);
  }
  for (const [unit, words] of Object.entries(scene.bubbles)) drawBubble(field, actorOf.get(Number(unit)), words);
  const picked = actorOf.get(chosen);
  if (picked) {
    if (destination) drawDestination(field, picked, destination);
    for (let corner = 0.5; corner < 4; corner++) {
      arc(pen, picked.x, picked.y, 0.8, (corner / 4 - 0.05) * TURN, (corner / 4 + 0.05) * TURN);
      stroke(pen, palette.text, 0.08);
    }
    const side = picked.y < field.backdrop.height - 1 ? 1 : -1.4; // below it, except in the bottom row
    field.write(picked.unit.name, picked.x, picked.y + side * (0.8 + 7 / field.cell), 11 / field.cell, palette.text, true);
  }
}

/** The cell that a unit's policy says it is bound for. */
function drawDestination({ pen, palette }, { x, y }, [left, top]) {
  pen.setLineDash([0.15, 0.2]);
  line(pen, x, y, left + 0.5, top + 0.5, faded(palette.text, 0.55), 0.05);
  pen.setLineDash([]);
  arc(pen, left + 0.5, top + 0.5, 0.2);
  stroke(pen, palette.text, 0.07);
}

function drawFallen({ pen }, { x, y, unit }) {
  for (const side of [-0.2, 0.2]) line(pen, x - 0.2, y - side, x + 0.2, y + side, faded(unit.color, 0.6), 0.11);
}

function drawGhost(field, { x, y, unit, figure }) {
  const { pen } = field;
  const strength = Math.max(0.4, 0.95 - figure.age / 50);
  arc(pen, x, y, BODY);
  fill(pen, faded(unit.color, 0.16 * strength));
  pen.setLineDash([0.12, 0.15]);
  stroke(pen, faded(unit.color, strength), 0.07);
  pen.setLineDash([]);
  field.write(figure.age, x, y, 0.4, faded(unit.color, strength));
}

function drawNoise({ pen, palette }, listener, direction, progress) {
  if (!listener) return;
  for (const ring of [0, 1, 2]) {
    const spread = 0.34 - ring * 0.09;
    arc(pen, listener.x, listener.y, 1.2 + ring * 0.22 - progress * 0.2, angleOf(direction) - spread, angleOf(direction) + spread);
    stroke(pen, faded(palette.text, 0.6 - ring * 0.15), 0.06);
  }
}

/** A dotted line to the target, or to an area's centre, during the wind-up, and a bolt as the skill goes off. */
function drawCast({ pen, palette }, from, target, progress) {
  const { aim } = from.figure;
  const to = aim ? { x: aim[0] + 0.5, y: aim[1] + 0.5 } : target;
  if (!to || target === from) return;
  if (from.figure.windup) {
    pen.setLineDash([0.05, 0.2]);
    line(pen, from.x, from.y, to.x, to.y, faded(from.unit.color, 0.85), 0.07);
    pen.setLineDash([]);
    return;
  }
  const trail = pen.createLinearGradient(from.x, from.y, to.x, to.y);
  trail.addColorStop(0, faded(from.unit.color, 0.6));
  trail.addColorStop(1, from.unit.team === target?.unit.team ? palette.heal : palette.hit);
  const reach = Math.min(1, progress * 2.5);
  line(pen, from.x, from.y, from.x + (to.x - from.x) * reach, from.y + (to.y - from.y) * reach, trail, 0.13);
}

/** A hidden unit is hollow. */
function drawBody(field, { x, y, angle, unit, figure }, progress) {
  const { pen, palette, emblems, backdrop } = field;
  const hidden = figure.statuses.some(([status]) => backdrop.statuses[status].hidden);
  const [edge, inside] = hidden ? [unit.color, palette.ink] : [palette.ink, unit.color];
  arc(pen, x, y, BODY, angle + 0.8, angle - 0.8);
  pen.lineTo(x + Math.cos(angle) * BODY * 1.6, y + Math.sin(angle) * BODY * 1.6);
  pen.closePath();
  stroke(pen, edge, hidden ? 0.1 : 0.13);
  fill(pen, inside);
  if (unit.role) {
    polygon(pen, emblems[unit.role], x, y, BODY);
    fill(pen, edge);
  } else {
    field.write(unit.badge, x, y, Math.min(0.52, 1.1 / (unit.badge.length + 0.5)), edge);
  }
  if (figure.windup) {
    const whole = unit.windups[figure.skill] + 1;
    arc(pen, x, y, BODY + 0.12, -TURN / 4, TURN * (clamp((whole - figure.windup - 1 + progress) / whole, 0.05, 1) - 0.25));
    stroke(pen, palette.text, 0.08);
  }
  if (figure.blocking) {
    arc(pen, x, y, BODY + 0.3, angle - 1.1, angle + 1.1);
    stroke(pen, palette.text, 0.15);
  }
  if (figure.stunned) {
    for (let star = 0; star < 3; star++) {
      const around = ((star + progress) / 3) * TURN;
      arc(pen, x + Math.cos(around) * 0.55, y + Math.sin(around) * 0.55, 0.11);
      fill(pen, palette.hit);
    }
  }
  if (figure.slowed) line(pen, x - 0.25, y + 0.55, x + 0.25, y + 0.55, palette.zone, 0.12);
}

function drawLoad(field, { x, y, unit }) {
  const { load } = field.backdrop;
  const [dx, dy, radius] = load === "flag" ? [0.6, -0.25, 0.56] : [0.42, 0.36, 0.42];
  field.drawShape(load, x + dx, y + dy, radius, field.loadColors[unit.team]);
}

/** Above the unit and to its right, but within the map. */
function drawBubble(field, { x, y, unit }, words) {
  const { pen, palette, backdrop, cell } = field;
  const size = Math.max(0.42, 10 / cell);
  pen.font = "700 100px system-ui, sans-serif";
  const [width, height] = [Math.max(0.6, pen.measureText(words).width / 100) * size + 0.3, size + 0.2];
  const left = Math.max(0, Math.min(x + 0.35, backdrop.width - width));
  const top = y > 0.7 + height ? y - 0.7 - height : y + 0.6;
  const [rootX, rootY] = [clamp(x, left + 0.1, left + width - 0.4), top + height / 2];
  const angle = Math.atan2(rootY - y, rootX + 0.15 - x);
  pen.beginPath();
  pen.roundRect(left, top, width, height, 0.2);
  stroke(pen, unit.color, 0.1);
  fill(pen, palette.text);
  polygon(pen, [[rootX, rootY], [rootX + 0.35, rootY], [x + Math.cos(angle) * BODY, y + Math.sin(angle) * BODY]], 0, 0, 1);
  fill(pen, palette.text);
  field.write(words, left + width / 2, rootY, size, palette.ink);
}

function drawHealth({ pen, palette }, { x, y, unit, health }) {
  line(pen, x - 0.3, y - 0.57, x + 0.3, y - 0.57, palette.ink, 0.16);
  line(pen, x - 0.3, y - 0.57, x - 0.3 + (0.6 * health) / unit.health, y - 0.57, palette.text, 0.08);
}

// The panels round the map: scoreboard, roster and the chart behind the scrubber.

const CROWD = 10; // A larger team is shown by its numbers alone.

/** Builds the scoreboard, and returns the function that fills it for a scene. */
function makeScoreboard({ backdrop, players }) {
  const scores = backdrop.teams.map(({ name, color }, team) => {
    const [score, unit] = [element("output"), element("small")];
    const names = element("div", {}, element("b", {}, name), element("small", { title: players[team] }, players[team]));
    byId("scoreboard").append(element("div", { className: "side", color }, names, element("p", {}, score, unit)));
    return { score, unit };
  });
  return (scene, unfinished) => {
    scores.forEach(({ score, unit }, team) => {
      score.textContent = (backdrop.scored ? scene.scores : scene.alive)[team];
      unit.textContent = backdrop.scored ? "score" : scene.extra_score ? `alive, score ${scene.scores[team]}` : "alive";
    });
    byId("verdict").hidden = !scene.outcome && !unfinished;
    byId("banner").textContent = scene.outcome || "No result";
    byId("ending").textContent = scene.ending || "the game was cut short, or its recording stopped";
    byId("verdict").style.setProperty("--team", backdrop.teams[scene.winner]?.color ?? "");
  };
}

/** Builds a button for each unit, and returns the function that updates them for a scene. */
function makeRoster(match, choose) {
  const { backdrop } = match;
  const units = takingPart(match);
  const squads = backdrop.teams.map((_, team) => units.filter((unit) => unit.team === team));
  const rows = backdrop.teams.map(({ name, color }, team) =>
    squads[team].length > CROWD ? element("div", { className: "squad crowd", color }, element("b", {}, `${name}_`)) : element("div", { className: "squad" }),
  );
  byId("roster").append(...rows);
  const chips = units.map((unit) => {
    const { team, color, name, index } = unit;
    const texts = squads[team].length > CROWD ? [squads[team].indexOf(unit)] : [element("b", {}, name), element("small")];
    return rows[team].appendChild(element("button", { color, title: name, ariaLabel: name, onclick: () => choose(index) }, ...texts));
  });
  return (view, scene, chosen) => {
    chips.forEach((chip, place) => {
      const unit = units[place];
      const { index } = unit;
      const kit = kitName(view, scene.tick, index, unit);
      chip.querySelector("small")?.replaceChildren(kit === unit.kit ? badgeFirst(unit) : kit);
      const figure = scene.byUnit.get(index);
      const state = scene.dead.includes(index) ? "dead" : figure && !figure.age ? "" : "unseen";
      chip.className = `chip ${state}`;
      chip.setAttribute("aria-pressed", index === chosen);
      chip.style.setProperty("--share", figure?.alive ? figure.health / unit.health : 0);
    });
  };
}

/** A kit's name that begins with what the unit wears on the map, since a long one is cut short. */
function badgeFirst({ kit, badge }) {
  if (kit.toUpperCase().startsWith(badge)) return kit;
  return `${badge} ${kit.endsWith(` ${badge}`) ? kit.slice(0, -badge.length - 1) : kit}`;
}

/** The units that die at that tick. */
function fallen({ scenes }, tick) {
  return scenes[tick].dead.filter((unit) => !scenes[tick - 1]?.dead.includes(unit));
}

/** Each team's score (or else its health, as this view knows it) over the match, and a dot for each death. */
function drawChart({ backdrop }, view) {
  const canvas = byId("chart");
  const pen = fitCanvas(canvas);
  // An enemy counts as unhurt until it is seen in this life, and as the sturdiest kit until its own is known.
  const lastSeen = new Map();
  const healthOf = (scene, unit, index) => {
    if (scene.dead.includes(index) || scene.absent.includes(index)) {
      lastSeen.delete(index);
      return 0;
    }
    if (scene.byUnit.has(index)) lastSeen.set(index, scene.byUnit.get(index).health);
    return lastSeen.get(index) ?? (view.firstSeen.get(index) <= scene.tick ? unit.health : backdrop.most_health);
  };
  const standing = (scene, team) =>
    backdrop.scored ? scene.scores[team] : backdrop.units.reduce((sum, unit, index) => sum + (unit.team === team ? healthOf(scene, unit, index) : 0), 0);
  const curves = backdrop.teams.map((_, team) => view.scenes.map((scene) => standing(scene, team)));
  const top = curves.flat().reduce((a, b) => Math.max(a, b), 1);
  const x = (tick) => 2 + ((canvas.clientWidth - 4) * tick) / Math.max(1, view.scenes.length - 1);
  const y = (value) => canvas.clientHeight - 4 - ((canvas.clientHeight - 10) * value) / top;
  curves.forEach((curve, team) => {
    const { color } = backdrop.teams[team];
    pen.beginPath();
    curve.forEach((value, tick) => pen.lineTo(x(tick), y(value)));
    stroke(pen, color, 1.5);
    pen.lineTo(x(curve.length - 1), canvas.clientHeight);
    pen.lineTo(x(0), canvas.clientHeight);
    fill(pen, faded(color, 0.1));
    view.scenes.forEach((_, tick) => {
      if (!fallen(view, tick).some((unit) => backdrop.units[unit].team === team)) return;
      arc(pen, x(tick), y(curve[tick]), 2.8);
      fill(pen, color);
    });
  });
}

// The panel of the chosen unit: its state as this view knows it, and why its policy acts as it does.

const LIKELIEST = 8; // how many of a network's actions get a bar

function showInspector(match, view, tick, chosen) {
  const panel = byId("inspector");
  panel.classList.toggle("open", chosen !== null);
  if (chosen === null) {
    panel.replaceChildren(element("p", { className: "quiet" }, "Click a unit to see why it acts."));
    return;
  }
  const unit = match.backdrop.units[chosen];
  const scene = view.scenes[tick];
  panel.style.setProperty("--team", unit.color);
  panel.replaceChildren(
    element("h3", {}, unit.name, element("small", {}, `${kitName(view, tick, chosen, unit)} · ${unit.player}`)),
    ...describeState(match, unit, scene.byUnit.get(chosen), scene.dead.includes(chosen)),
  );
  if (!knowsMind(view, unit)) {
    const whose = unit.team === view.team ? "An ally's" : "An enemy's";
    panel.append(element("p", { className: "quiet" }, `${whose} mana, cooldowns and reasons are hidden from this ${view.unit === null ? "team" : "unit"}.`));
  } else if (match.actions[tick]?.[chosen] && !scene.dead.includes(chosen)) {
    panel.append(...describeReasons(match.actions[tick][chosen], match.explanations[tick]?.[chosen], constraint(unit, scene.byUnit.get(chosen))));
  }
}

function describeState({ backdrop, icons }, unit, figure, dead) {
  if (dead || !figure) return [element("p", {}, dead ? "Dead." : "Whereabouts unknown.")];
  const known = figure.cooldowns !== null;
  const gauges = [{ label: "health", share: figure.health / unit.health, text: `${figure.health} / ${unit.health}`, chosen: true }];
  if (known && unit.mana) gauges.push({ label: "mana", share: figure.mana / unit.mana, text: `${figure.mana} / ${unit.mana}` });
  const tags = (figure.cooldowns ?? []).map((cooldown, slot) => {
    const text = cooldown ? `${unit.skills[slot]} ${cooldown}` : unit.skills[slot];
    return element("li", { className: cooldown ? "waiting" : "", title: describeSkill(unit, slot) }, text);
  });
  const states = ["stunned", "blocking", "slowed", "carrying"].filter((state) => figure[state]);
  if (figure.windup) states.unshift(`winding up ${unit.skills[figure.skill]}${figure.aim ? ` at ${figure.aim.join(", ")}` : ""}`);
  if (known) states.unshift(counted(figure.potions, "potion"));
  if (figure.age) states.push(`last seen ${counted(figure.age, "tick")} ago`);
  const status = element("small", { id: "status" }, [`At ${figure.x}, ${figure.y}`, ...states].join(" · "));
  const held = figure.statuses.length ? [element("ul", { className: "tags statuses" }, ...statusTags({ backdrop, icons }, figure))] : [];
  return [bars(gauges), element("ul", { className: "tags" }, ...tags), ...held, status];
}

/** A list item for each status of a figure, with the ticks that it has left. */
function statusTags({ backdrop, icons }, figure) {
  return figure.statuses.map(([status, ticks]) => {
    const { name, icon, effects } = backdrop.statuses[status];
    return element("li", { title: effects }, iconElement(icons[icon]), `${name} ${ticks}`);
  });
}

/** Why a unit has no choice, if it has none. */
function constraint(unit, figure) {
  if (figure?.windup) return `It is committed to ${unit.skills[figure.skill]} until the wind-up ends.`;
  return figure?.stunned ? "It is stunned, and has no choice." : "";
}

function describeReasons(executed, explanation, bound) {
  const { action, goal, plan, location, source, value, scores, probabilities, ...others } = explanation ?? {};
  const steps = Array.isArray(plan) && plan.length && element("ol", { className: "tags plan" }, ...plan.map((step) => element("li", {}, plain(step))));
  const rows = [
    ["Goal", goal],
    ["Plan", steps || null],
    ["Action", action && action !== executed ? `${plain(action)} → ${executed}` : executed],
    ["Bound for", location?.join(", ")],
    ["Chosen by", source],
    ["Value", value],
  ];
  const parts = [element("h2", {}, "Why it acts"), facts(rows)];
  if (bound) parts.push(element("p", { id: "held" }, bound));
  if (!explanation) parts.push(element("p", { className: "quiet" }, "Its policy gave no explanation."));
  if (scores) {
    const ranked = rankedNumbers(scores);
    const top = Math.max(1, ranked[0]?.[1] ?? 1);
    const all = ranked.map(([label, score]) => ({ label, score, share: score / top, text: score.toFixed(2), chosen: label === action }));
    const idle = all.filter(({ score, chosen }) => !score && !chosen);
    const outscored = !bound && ranked[0]?.[1] > scores[action];
    if (outscored) parts.push(element("p", { id: "held" }, `${ranked[0][0]} scores more, but ${action} is held: by its margin, or until it is done.`));
    parts.push(element("h2", {}, "Utility scores"), bars(all.filter((row) => !idle.includes(row)), "scores"));
    if (idle.length) parts.push(element("small", { className: "quiet" }, `At 0: ${idle.map(({ label }) => label).join(", ")}`));
  }
  if (probabilities) {
    const ranked = rankedNumbers(probabilities).slice(0, LIKELIEST);
    const rows = ranked.map(([label, share]) => ({ label, share, text: `${(share * 100).toFixed(0)}%`, chosen: label === (action ?? executed) }));
    parts.push(element("h2", {}, "Action probabilities"), bars(rows, "probabilities"));
  }
  const rest = Object.entries(others).map(([name, other]) => `${name.replaceAll("_", " ")}: ${plain(other)}`);
  return [...parts, element("small", { className: "quiet" }, rest.join(" · "))];
}

function rankedNumbers(named) {
  return Object.entries(named).filter(([, number]) => typeof number === "number").sort((a, b) => b[1] - a[1]);
}

function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function plain(value) {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function facts(rows) {
  const given = rows.filter(([, value]) => value !== undefined && value !== null && value !== "");
  const pair = ([name, value]) => [element("dt", {}, name), element("dd", {}, value instanceof Node ? value : plain(value))];
  return element("dl", { className: "facts" }, ...given.flatMap(pair));
}

function bars(rows, kind = "") {
  const cells = ({ label, share, text, chosen }) => {
    const className = chosen ? "chosen" : "";
    return [element("span", { className }, label), element("i", { className, share }), element("output", { className }, text)];
  };
  return element("div", { className: `bars ${kind}` }, ...rows.flatMap(cells));
}

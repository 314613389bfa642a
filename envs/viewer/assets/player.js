// Playback: which tick, view and unit are shown, and the buttons and keys that change them.

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];

class Player {
  constructor(match) {
    this.match = match;
    this.position = 0; // in ticks; between two while playing
    this.playing = false;
    this.units = takingPart(match).map(({ index }) => index);
    this.chosen = this.units.includes(match.first_unit) ? match.first_unit : null;
    this.cones = true;
    this.hasKeys = true;
    this.field = new Field(byId("field"), match);
    this.showScore = makeScoreboard(match);
    this.showRoster = makeRoster(match, (unit) => this.choose(unit === this.chosen ? null : unit));
    this.log = new Log(match.backdrop, (tick) => this.seek(tick));
  }

  start() {
    this.buildControls();
    this.listen();
    this.look(this.match.first_view);
    watchFocus((hasKeys) => {
      if (hasKeys === this.hasKeys) return;
      this.hasKeys = hasKeys;
      this.show();
    });
    byId("notice").hidden = true;
  }

  get last() {
    return this.match.views[0].scenes.length - 1;
  }

  /** Whether the tick that is shown is the last of a game that has no result. */
  get unfinished() {
    return this.tick === this.last && !this.view.scenes[this.last].outcome;
  }

  get tick() {
    return Math.ceil(this.position);
  }

  get moving() {
    return this.playing;
  }

  get ticksPerSecond() {
    return this.match.fps * byId("speed").value;
  }

  /** Where the chosen unit is bound, if its policy says so and this view may know. */
  get destination() {
    const { match, view, tick, chosen } = this;
    if (chosen === null || !knowsMind(view, match.backdrop.units[chosen]) || view.scenes[tick].dead.includes(chosen)) return null;
    return match.explanations[tick]?.[chosen]?.location;
  }

  buildControls() {
    const { backdrop, views, subtitle } = this.match;
    byId("subtitle").textContent = subtitle;
    listEffects(this.match);
    byId("speed").append(...SPEEDS.map((speed) => element("option", { value: speed, selected: speed === 1 }, `${speed}×`)));
    this.buttons = views.filter(({ unit }) => unit === null).map((view, index) => {
      const { name, color } = backdrop.teams[view.team] ?? { name: "Truth" };
      const title = `${view.team === null ? "Everything" : `Only what ${seer(backdrop, view)} knows`} (${index})`;
      return element("button", { color, title, onclick: () => this.look(index) }, name);
    });
    byId("views").prepend(...this.buttons);
    byId("views").hidden = views.length === 1;
    const seers = this.units.filter((index) => views.some(({ unit }) => unit === index));
    byId("eyes").hidden = !seers.length;
    byId("eyes").append(...seers.map((value) => element("option", { value }, backdrop.units[value].name)));
  }

  listen() {
    const canvas = byId("field");
    byId("play").onclick = () => this.play(!this.moving);
    byId("back").onclick = () => this.seek(this.tick - 1);
    byId("forward").onclick = () => this.seek(this.tick + 1);
    byId("scrub").oninput = (event) => this.seek(Number(event.target.value));
    byId("eyes").onchange = (event) => this.lookAs(Number(event.target.value));
    byId("help").onclick = () => this.help();
    canvas.onclick = (event) => this.choose(this.unitAt(event));
    canvas.onmousemove = (event) => (canvas.style.cursor = this.unitAt(event) === null ? "" : "pointer");
    document.addEventListener("keydown", (event) => this.press(event));
    // Firefox clicks a button when the space bar is released, whatever became of its press.
    document.addEventListener("keyup", (event) => event.key === " " && event.target.matches(".chip") && event.preventDefault());
    // A clicked button keeps no focus, so that the space bar goes on meaning play.
    document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur(), true);
    document.addEventListener("scroll", markOverflow, true);
    new ResizeObserver(() => this.look(this.match.views.indexOf(this.view))).observe(byId("stage"));
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || byId("legend").open) return;
    // The help's button keeps the focus for a moment after it has closed.
    if (event.key === " " && event.target.matches("button:not(.chip, #legend *)")) return;
    if (event.key === " " && event.target.matches("select")) event.target.blur(); // A menu keeps the focus after a choice.
    const stride = event.shiftKey ? 10 : 1;
    const way = event.shiftKey ? -1 : 1;
    const commands = {
      " ": () => event.repeat || this.play(!this.moving),
      arrowleft: () => this.seek(this.tick - stride),
      arrowright: () => this.seek(this.tick + stride),
      home: () => this.seek(0),
      end: () => this.seek(this.last),
      "-": () => this.pace(-1),
      "+": () => this.pace(1),
      "=": () => this.pace(1),
      v: () => this.look(((this.view.team ?? -1) + 2) % Math.max(1, this.buttons.length)),
      s: () => this.lookAs(this.nextSeer(way)),
      u: () => this.choose(this.chosen === null ? this.units.at(Math.min(0, way)) : this.neighbour(this.chosen, way)),
      d: () => this.seek(this.nextDeath(way)),
      escape: () => this.choose(null),
      c: () => ((this.cones = !this.cones), this.show()),
      "?": () => this.help(),
    };
    this.buttons.forEach((_, index) => (commands[index] = () => this.look(index)));
    const command = commands[event.key.toLowerCase()];
    if (!command) return;
    event.preventDefault();
    command();
  }

  help() {
    const { backdrop, first_unit: first } = this.match;
    this.play(false);
    listSkills(backdrop, backdrop.units[first]?.kit);
    byId("legend").showModal();
    markOverflow();
  }

  pace(change) {
    const speed = byId("speed");
    speed.selectedIndex = clamp(speed.selectedIndex + change, 0, speed.length - 1);
  }

  /** The nearest tick that way with a death, or else this one. */
  nextDeath(way) {
    for (let tick = this.tick + way; tick > 0 && tick <= this.last; tick += way) if (fallen(this.view, tick).length) return tick;
    return this.tick;
  }

  unitAt(event, reach = 1.1) {
    const [x, y] = this.field.locate(event);
    const distance = (actor) => Math.hypot(actor.x - x, actor.y - y) + (actor.figure.alive && !actor.figure.age ? 0 : 0.2);
    const near = this.field.actors.filter((actor) => distance(actor) < reach).sort((a, b) => distance(a) - distance(b));
    return near[0]?.figure.unit ?? null;
  }

  look(index) {
    const { views, backdrop } = this.match;
    const { team, unit } = (this.view = views[index]);
    this.buttons.forEach((button, other) => button.setAttribute("aria-pressed", other === index));
    byId("eyes").value = unit ?? "";
    byId("eyes").classList.toggle("on", unit !== null);
    byId("seer").hidden = team === null || !backdrop.private[team];
    if (team !== null) {
      byId("seer").textContent = `Seen by ${seer(backdrop, this.view)}`;
      for (const id of ["eyes", "seer"]) byId(id).style.setProperty("--team", backdrop.teams[team].color);
    }
    drawChart(this.match, this.view);
    this.show();
  }

  lookAs(unit) {
    this.chosen = unit;
    this.look(this.match.unit_views[unit]);
  }

  /** The chosen unit; or its neighbour, if its view is shown already. */
  nextSeer(step) {
    const { views, unit_views } = this.match;
    const unit = this.chosen ?? this.view.unit ?? 0;
    const shown = views[unit_views[unit]] === this.view && (this.chosen ?? this.view.unit) !== null;
    return shown ? this.neighbour(unit, step) : unit;
  }

  /** The next unit that takes part, or with -1 the one before. */
  neighbour(unit, step) {
    return this.units.at((this.units.indexOf(unit) + step) % this.units.length);
  }

  choose(unit) {
    this.chosen = unit;
    this.show();
  }

  seek(tick) {
    this.position = clamp(tick, 0, this.last);
    this.play(false);
  }

  play(playing) {
    this.playing = playing;
    this.position = playing && this.tick === this.last ? 0 : this.tick;
    cancelAnimationFrame(this.request);
    if (playing) this.request = requestAnimationFrame((now) => this.advance(now, now));
    this.show();
  }

  advance(now, then) {
    const before = this.tick;
    const seconds = Math.min(0.25, (now - then) / 1000); // a tab that was hidden goes on where it was
    this.position = Math.min(this.last, this.position + seconds * this.ticksPerSecond);
    if (this.position === this.last) return this.play(false);
    if (this.tick === before) this.drawField();
    else this.show();
    this.request = requestAnimationFrame((next) => this.advance(next, now));
  }

  drawField() {
    const { tick, view } = this;
    this.field.draw(view.scenes[tick], view.scenes[Math.max(0, tick - 1)], 1 - (tick - this.position), this);
  }

  show() {
    const { match, view, tick, chosen } = this;
    this.drawField();
    this.showScore(view.scenes[tick], this.unfinished);
    this.showRoster(view, view.scenes[tick], chosen);
    showInspector(match, view, tick, chosen);
    this.log.show(view, tick);
    Object.assign(byId("scrub"), { max: this.last, value: tick });
    byId("clock").textContent = `${tick} / ${this.last}`;
    byId("play").setAttribute("aria-label", this.moving ? "Pause" : "Play");
    markOverflow();
  }
}

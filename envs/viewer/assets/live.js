// The viewer on a match that the kernel plays. Commands go to the kernel, and ticks come back from it.
// The match is `running` while the kernel plays new ticks, and `playing` while the page plays old ones back.

const PACES = [1, 2, 3, 4, 6, 8, 10, 15, 20];
// Keys by their place on the keyboard, and what the keyboard player calls them.
const KEYS = {
  ...Object.fromEntries([..."wasdqefr"].map((letter) => [`Key${letter.toUpperCase()}`, letter])),
  ...Object.fromEntries([..."12345678"].map((digit) => [`Digit${digit}`, digit])),
  ...Object.fromEntries(["Up", "Down", "Left", "Right"].map((way) => [`Arrow${way}`, way.toLowerCase()])),
  ShiftLeft: "left shift", ShiftRight: "right shift", KeyT: "tab", Period: ".",
};
const SLIP = { pixels: 8, cells: 0.6 }; // A pointer must move further than both before a click becomes a drag.

class LivePlayer extends Player {
  position = this.last;
  status = {};
  noticeTick = null; // The kernel's notice is for the tick that was shown when it came.
  held = new Set(); // the keys that are down for the person's character
  grip = null; // from a press on the map until its release

  /** The person's unit, or null while two policies are watched. */
  get me() {
    return this.match.first_unit;
  }

  get running() {
    return Boolean(this.status.playing) && !kernel.gone;
  }

  get moving() {
    return this.playing || this.running;
  }

  get lookingBack() {
    return this.playing || this.tick < this.last;
  }

  get over() {
    return Boolean(this.view.scenes[this.last].outcome);
  }

  get ticksPerSecond() {
    return Number(byId("speed").value);
  }

  get destination() {
    if (this.chosen !== this.me || this.me === null) return super.destination;
    return this.lookingBack ? null : this.status.destination;
  }

  get unfinished() {
    return false;
  }

  /** A command that goes on from the tick that is shown. If it is carried out, the later ticks are taken back. */
  order(kind, details) {
    if (this.playing) this.play(false);
    kernel.tell(kind, { at: this.lookingBack ? this.tick : null, ...details });
  }

  buildControls() {
    super.buildControls();
    if (this.me !== null) byId("keys").replaceChildren(byId("playing-keys").content);
    byId("keys").append(byId("live-keys").content);
    byId("keyless").replaceChildren(element("b", {}, "Click to play"));
    byId("keyless").className = this.me === null ? "covers" : "covers dims";
    const unit = this.match.backdrop.units[this.me];
    byId("skills").hidden = !unit;
    byId("skills").append(...(unit?.skills ?? []).map((_, slot) => this.skillButton(unit, slot)));
    byId("skills").classList.toggle("many", unit?.skills.length > 4);
    if (unit) byId("last-skill").textContent = unit.skills.length;
  }

  skillButton(unit, slot) {
    const key = String(slot + 1);
    const onclick = () => {
      this.order("press", { key });
      kernel.tell("release", { key });
    };
    return element(
      "button",
      { onclick, title: describeSkill(unit, slot) },
      element("span", {}, element("kbd", {}, key), ` ${unit.skills[slot]} `, element("output")),
      element("small", {}, unit.effects[slot]),
      element("small", { className: "terms" }, unit.terms[slot]),
    );
  }

  listen() {
    super.listen();
    byId("speed").onchange = () => kernel.tell("pace", { pace: this.ticksPerSecond });
    byId("save").onclick = () => kernel.tell("save");
    byId("again").onclick = () => kernel.tell("rematch");
    byId("ghost").onclick = () => kernel.tell("rematch", { ghost: true });
    byId("health").onchange = ({ target }) => {
      if (target.value !== "") this.order("edit", { unit: this.chosen, values: { health: Number(target.value) } });
      target.blur();
    };
    Object.assign(byId("field"), {
      onclick: null,
      onpointerdown: (event) => this.grab(event),
      onpointermove: (event) => this.drag(event),
      onpointerup: () => this.drop(),
      onpointercancel: () => (this.grip = null),
    });
    if (this.me === null) return;
    byId("stage").addEventListener("contextmenu", (event) => event.preventDefault());
    document.addEventListener("keyup", ({ code }) => this.held.delete(code) && kernel.tell("release", { key: KEYS[code] }));
    window.addEventListener("blur", () => {
      if (this.held.size) kernel.tell("blur");
      this.held.clear();
    });
  }

  /** The map's cell under the pointer, if there is one. */
  cellAt(event) {
    const [x, y] = this.field.locate(event).map(Math.floor);
    return this.match.backdrop.terrain[y]?.[x] === undefined ? null : [x, y];
  }

  grab(event) {
    const cell = this.cellAt(event);
    if (event.button === 2 || event.ctrlKey) {
      if (cell && this.me !== null) this.order("click", { cell, look: true });
    } else if (event.button === 0) {
      const unit = this.unitAt(event, 0.6);
      const figure = this.view.scenes[this.tick].byUnit.get(unit);
      const present = Boolean(figure?.alive && !figure.age);
      // Whoever plays in real time clicks on the move, and means no edit.
      const movable = present && !(this.running && this.me !== null);
      this.grip = { unit, present, movable, cell, x: event.clientX, y: event.clientY, to: null };
      event.target.setPointerCapture(event.pointerId);
    }
  }

  drag(event) {
    const { grip } = this;
    if (!grip?.movable) return;
    const far = Math.hypot(event.clientX - grip.x, event.clientY - grip.y) > Math.max(SLIP.pixels, SLIP.cells * this.field.cell);
    const { x, y } = this.view.scenes[this.tick].byUnit.get(grip.unit) ?? {};
    const cell = this.cellAt(event);
    grip.to = far && String(cell) !== String([x, y]) ? cell : null;
    this.drawField();
  }

  drop() {
    if (!this.grip) return;
    const { unit, present, cell, to } = this.grip;
    this.grip = null;
    if (to) this.order("edit", { unit, values: { x: to[0], y: to[1] } });
    else if (this.me !== null && present) kernel.tell("target", { unit });
    else if (this.me !== null && cell) this.order("click", { cell });
    this.choose(unit ?? this.me);
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || byId("legend").open || event.target.matches("#health")) return;
    const browsing = event.code.startsWith("Arrow") && (this.lookingBack || this.over);
    if (this.me !== null && event.code in KEYS && !browsing) this.command(event);
    else if (event.key === "Backspace") this.lookingBack ? this.seek(this.tick - 1) : kernel.tell("back");
    else if (event.code === "KeyN") this.seek(this.tick + 1);
    else return super.press(event);
    event.preventDefault();
  }

  /** A key for the person's character. One that has been down since it meant something else is no order. */
  command({ code, repeat }) {
    if (repeat && (this.running || this.over || !this.held.has(code))) return;
    this.held.add(code);
    const key = KEYS[code];
    if (key === "tab" || key.endsWith("shift")) kernel.tell("press", { key });
    else this.order("press", { key });
  }

  pace(change) {
    super.pace(change);
    byId("speed").onchange();
  }

  play(playing) {
    if (playing && !(this.lookingBack || this.over || kernel.gone)) return kernel.tell("play");
    if (this.running) kernel.tell("pause");
    super.play(playing);
  }

  /** A step beyond the last tick plays a new one. */
  seek(tick) {
    if (tick > this.last && this.tick === this.last && !this.over) kernel.tell("step");
    else super.seek(tick);
  }

  hear({ part, status }) {
    const [before, following, ticks] = [this.last, !this.lookingBack, JSON.parse(part)];
    extend(this.match, ticks);
    this.status = status;
    if (byId("speed").value !== String(status.pace)) {
      const paces = [...new Set([...PACES, status.pace])].sort((a, b) => a - b);
      byId("speed").replaceChildren(...paces.map((pace) => element("option", { value: pace }, `${pace}/s`)));
      byId("speed").value = status.pace;
    }
    const takenBack = ticks.start < before;
    if (takenBack || (following && this.last > before)) this.glide(this.last === ticks.start + 1 ? 1 : 0);
    this.noticeTick = this.tick;
    drawChart(this.match, this.view);
    this.show();
  }

  /** Moves to the last tick from so far before it, in the time that a tick takes. */
  glide(behind) {
    cancelAnimationFrame(this.request);
    this.playing = false;
    const [start, lasting] = [performance.now(), Math.min(200, 1000 / this.status.pace)];
    const frame = () => {
      this.position = this.last - behind * clamp(1 - (performance.now() - start) / lasting, 0, 0.999);
      this.drawField();
      if (this.position < this.last) this.request = requestAnimationFrame(frame);
    };
    frame();
  }

  drawField() {
    super.drawField();
    const actor = (unit) => this.field.actors.find(({ figure }) => figure.unit === unit && figure.alive);
    if (this.grip?.to && actor(this.grip.unit)) drawDestination(this.field, actor(this.grip.unit), this.grip.to);
    const target = actor(this.status.target);
    if (!target) return;
    arc(this.field.pen, target.x, target.y, 0.68);
    stroke(this.field.pen, this.match.palette.hit, 0.07);
  }

  /** What can be done now. It names no key while the notebook would get it. */
  get hint() {
    if (kernel.gone || this.running || !this.hasKeys) return "";
    if (this.lookingBack) {
      const later = counted(this.last - this.tick, "later tick");
      return `Looking back. ${this.me === null ? "An edit" : "An order"} here takes back ${later}.`;
    }
    if (this.over) return "The game is over. Space plays it back.";
    return this.me === null ? "Space plays. Drag a unit to move it." : "W A S D move, Space runs in real time, ? has all keys.";
  }

  show() {
    const scene = this.view.scenes[this.tick];
    const figure = scene.byUnit.get(this.chosen);
    const notice = this.tick === this.noticeTick && !kernel.gone ? this.status.notice : "";
    Object.assign(byId("message"), { textContent: notice || this.hint, className: notice ? "" : "quiet" });
    byId("healer").hidden = !figure?.alive || figure.age > 0;
    if (figure && document.activeElement !== byId("health")) byId("health").value = figure.health;
    [...byId("skills").children].forEach((button, slot) => {
      const cooldown = scene.byUnit.get(this.me)?.cooldowns?.[slot];
      button.classList.toggle("waiting", cooldown > 0);
      button.querySelector("output").textContent = cooldown ? `in ${cooldown}` : "";
    });
    const mine = scene.byUnit.get(this.me);
    byId("my-statuses").replaceChildren(...(mine ? statusTags(this.match, mine) : []));
    for (const control of byId("tools").querySelectorAll("button, input")) control.disabled = kernel.gone;
    document.body.classList.toggle("gone", kernel.gone);
    super.show();
  }
}

let player = null;
const kernel = new Kernel((message) => {
  if (message.kind === "match" && !player) (player = new LivePlayer(unpack(JSON.parse(message.match)))).start();
  else if (message.kind === "news") player?.hear(message);
  else if (message.kind === "gone") player?.show();
});
kernel.say("Waiting for the kernel…");
kernel.tell("hello");

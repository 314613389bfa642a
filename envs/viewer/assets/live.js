// The viewer on a match that the kernel plays. Commands go to the window's parent, and ticks come back from it.

const PACES = [1, 2, 3, 4, 6, 8, 10, 15, 20];
// Keys by their place on the keyboard, and what the keyboard player calls them.
const ORDERS = {
  ...Object.fromEntries([..."wasdqefr"].map((letter) => [`Key${letter.toUpperCase()}`, letter])),
  ...Object.fromEntries([..."1234"].map((digit) => [`Digit${digit}`, digit])),
  ...Object.fromEntries(["Up", "Down", "Left", "Right"].map((way) => [`Arrow${way}`, way.toLowerCase()])),
  ShiftLeft: "left shift", ShiftRight: "right shift", KeyT: "tab", Period: ".",
};
const tell = (kind, details) => parent.postMessage({ kind, ...details }, "*");

class LivePlayer extends Player {
  status = {};

  get me() {
    return this.match.first_unit;
  }

  get destination() {
    return this.chosen === this.me && this.me !== null ? this.status.destination : super.destination;
  }

  get unfinished() {
    return false;
  }

  /** A command that goes on from the tick that is shown. */
  order(kind, details) {
    tell(kind, { at: this.looking ? this.tick : null, ...details });
    this.looking = false;
  }

  buildControls() {
    super.buildControls();
    const keys = byId("keys");
    if (this.me !== null) keys.replaceChildren(byId("playing-keys").content);
    keys.append(byId("live-keys").content);
    for (const name of ["title", "aria-label"]) byId("back").setAttribute(name, "Take a tick back");
    const skills = this.match.backdrop.units[this.me]?.skills ?? [];
    byId("skills").append(...skills.map((name, slot) => element("li", {}, element("kbd", {}, slot + 1), ` ${name}`)));
  }

  listen() {
    super.listen();
    const canvas = byId("field");
    const cellAt = (event) => this.field.locate(event).map(Math.floor);
    const onMap = ([x, y]) => this.match.backdrop.terrain[y]?.[x] !== undefined;
    byId("back").onclick = () => this.order("back");
    byId("forward").onclick = () => this.seek(this.tick + 1);
    byId("speed").onchange = () => tell("pace", { pace: Number(byId("speed").value) });
    byId("save").onclick = () => tell("save");
    byId("again").onclick = () => tell("rematch");
    byId("ghost").onclick = () => tell("rematch", { ghost: true });
    byId("health").onchange = ({ target }) => {
      if (target.value !== "") this.order("edit", { unit: this.chosen, values: { health: Number(target.value) } });
      target.blur();
    };
    canvas.onclick = null;
    canvas.onpointerdown = (event) => {
      if (event.button) return;
      this.drag = { unit: this.unitAt(event, 0.6), from: cellAt(event), to: null };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if ((this.drag?.unit ?? null) === null) return;
      const cell = cellAt(event);
      this.drag.to = onMap(cell) && String(cell) !== String(this.drag.from) ? cell : null;
      this.drawField();
    };
    canvas.onpointerup = (event) => {
      if (!this.drag) return;
      const { unit, to } = this.drag;
      this.drag = null;
      if (to) this.order("edit", { unit, values: { x: to[0], y: to[1] } });
      else if (this.me !== null && onMap(cellAt(event)) && !(this.looking && unit !== null)) this.order("click", { cell: cellAt(event) });
      this.choose(unit ?? this.me);
    };
    canvas.oncontextmenu = (event) => {
      if (this.me === null || !onMap(cellAt(event))) return;
      event.preventDefault();
      this.order("click", { cell: cellAt(event), look: true });
    };
    if (this.me === null) return;
    document.addEventListener("keyup", ({ code }) => code in ORDERS && tell("release", { key: ORDERS[code] }));
    window.onblur = () => tell("blur");
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || byId("legend").open || event.target.matches("#health")) return;
    if (this.me !== null && event.code in ORDERS) {
      const key = ORDERS[event.code];
      if (key === "tab" || key.endsWith("shift")) tell("press", { key });
      else if (!(event.repeat && this.playing)) this.order("press", { key });
    } else if (event.key === "Backspace") this.order("back");
    else if (event.code === "KeyN") this.order("step");
    else return super.press(event);
    event.preventDefault();
  }

  pace(change) {
    super.pace(change);
    byId("speed").onchange();
  }

  play(playing) {
    playing ? this.order("play") : tell("pause");
  }

  /** Looking at an earlier tick takes nothing back yet. */
  seek(tick) {
    if (tick > this.last && this.tick === this.last) return this.order("step");
    if (this.playing) tell("pause");
    cancelAnimationFrame(this.request);
    this.position = clamp(tick, 0, this.last);
    this.looking = this.position < this.last;
    this.show();
  }

  hear({ part, status }) {
    const before = this.last;
    extend(this.match, JSON.parse(part));
    Object.assign(this, { status, playing: status.playing });
    byId("play").setAttribute("aria-label", status.playing ? "Pause" : "Play");
    if (byId("speed").value !== String(status.pace)) {
      const paces = [...new Set([...PACES, status.pace])].sort((a, b) => a - b);
      byId("speed").replaceChildren(...paces.map((pace) => element("option", { value: pace }, `${pace}/s`)));
      byId("speed").value = status.pace;
    }
    this.looking &&= this.position < this.last;
    if (!this.looking && (this.last !== before || this.tick !== this.last)) this.glide(this.last === before + 1 ? 1 : 0);
    drawChart(this.match, this.view);
    this.show();
  }

  /** Moves to the last tick from so far before it, in the time that a tick takes. */
  glide(behind) {
    cancelAnimationFrame(this.request);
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
    if (this.drag?.to && actor(this.drag.unit)) drawDestination(this.field, actor(this.drag.unit), this.drag.to);
    const target = actor(this.status.target);
    if (!target) return;
    arc(this.field.pen, target.x, target.y, 0.68);
    stroke(this.field.pen, this.match.palette.hit, 0.07);
  }

  show() {
    super.show();
    const scene = this.view.scenes[this.tick];
    const figure = scene.byUnit.get(this.chosen);
    const hint = this.me === null ? "Space plays. Drag a unit to move it." : "Space plays in real time. Move with W A S D; ? has all keys.";
    byId("message").textContent = this.status.notice || (this.playing || scene.outcome ? "" : hint);
    byId("message").className = this.status.notice ? "" : "quiet";
    byId("healer").hidden = !figure?.alive || figure.age > 0;
    if (figure && document.activeElement !== byId("health")) byId("health").value = figure.health;
    [...byId("skills").children].forEach((item, slot) => (item.className = scene.byUnit.get(this.me)?.cooldowns?.[slot] ? "waiting" : ""));
  }
}

let player = null;
window.onmessage = ({ source, data }) => {
  if (source !== parent) return;
  if (data.kind === "match" && !player) (player = new LivePlayer(unpack(JSON.parse(data.match)))).start();
  else if (data.kind === "news") player?.hear(data);
};
byId("notice").textContent = "Waiting for the kernel. If it has restarted, run the cell again.";
tell("hello");

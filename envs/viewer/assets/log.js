// The event log: all of a view's lines up to the tick that is shown, newest first.

class Log {
  constructor(backdrop, seek) {
    this.backdrop = backdrop;
    this.entries = []; // those in the list, oldest first. A line stays while it is due, so that it keeps its focus.
    this.list = byId("log");
    const lineOf = (event) => event.target.closest("li");
    // On the press, since during play the list has moved on by the time of the release.
    this.list.addEventListener("pointerdown", (event) => event.pointerType !== "touch" && lineOf(event) && seek(lineOf(event).tick));
    this.list.addEventListener("click", (event) => event.pointerType === "touch" && lineOf(event) && seek(lineOf(event).tick));
    this.list.onkeydown = (event) => {
      const line = lineOf(event);
      const other = { ArrowUp: line.previousElementSibling, ArrowDown: line.nextElementSibling }[event.key];
      if (event.key === "Enter") seek(line.tick);
      else if (other === undefined) return;
      other?.focus();
      event.preventDefault();
      event.stopPropagation();
    };
  }

  show(view, tick) {
    const { entries, list } = this;
    byId("log-title").textContent = view.team === null ? "What happened" : `What ${seer(this.backdrop, view)} was told`;
    const due = view.log.findLastIndex((entry) => entry.tick <= tick) + 1;
    if (list.firstChild) list.firstChild.tabIndex = -1;
    while (entries.length > due || (entries.length && entries.at(-1) !== view.log[entries.length - 1])) {
      entries.pop();
      list.firstChild.remove();
    }
    const fresh = document.createDocumentFragment();
    for (const entry of view.log.slice(entries.length, due)) {
      entries.push(entry);
      fresh.prepend(this.line(entry));
    }
    list.prepend(fresh);
    for (const line of list.querySelectorAll(".now")) line.classList.remove("now");
    for (let line = list.firstChild; line?.tick === tick; line = line.nextSibling) line.classList.add("now");
    list.firstChild.tabIndex = 0; // One stop for Tab. The arrows reach the others.
  }

  /** A line is made of texts and of unit indices, which stand for names. */
  line({ tick, major, parts }) {
    const { units } = this.backdrop;
    const word = (part) => (typeof part === "string" ? part : element("b", { color: units[part].color }, units[part].name));
    const text = element("span", {}, ...parts.map(word));
    return element("li", { className: major ? "major" : "", tabIndex: -1, tick }, element("time", {}, tick), text);
  }
}

// What tells a newcomer what there is: the skills, statuses and tiles in the help, the note on the keys, and the marks on panels that scroll.

function describeSkill(kit, slot) {
  return [kit.effects[slot], kit.terms[slot]].filter(Boolean).join(" · ");
}

/** Lists the skills of every kit that the viewer has been told of, the one named `first` on top. */
function listSkills({ kits }, first) {
  const parts = Object.values(kits).sort((a, b) => (b.name === first) - (a.name === first)).flatMap((kit) => {
    const rows = kit.skills.flatMap((name, slot) => [element("dt", {}, name), element("dd", {}, describeSkill(kit, slot))]);
    const facts = [kit.badge && `marked ${kit.badge}`, `health ${kit.health}`, `mana ${kit.mana}`].filter(Boolean);
    return [element("h3", {}, kit.name, element("small", {}, facts.join(", "))), element("dl", {}, ...rows)];
  });
  byId("kit-list").replaceChildren(...parts);
}

/** Lists the scenario's statuses and tiles, and explains only those marks that it can have. */
function listEffects({ backdrop, icons }) {
  const row = (name, { icon, effects }) => [element("dt", {}, iconElement(icons[icon]), name), element("dd", {}, effects)];
  const rows = [...backdrop.statuses.flatMap((status) => row(status.name, status)), ...backdrop.tile_kinds.flatMap((tile) => row(tile.sign, tile))];
  byId("effects").hidden = !rows.length;
  byId("effects").querySelector("dl").append(...rows);
  for (const line of document.querySelectorAll("[data-mark]")) line.hidden = !backdrop.marks.includes(line.dataset.mark);
}

/** In a frame, keys go to the page around it until it is clicked, and in Jupyter D D then deletes the cell. */
function watchFocus(changed) {
  const update = () => {
    const hasKeys = window === top || document.hasFocus();
    byId("keyless").hidden = hasKeys;
    changed(hasKeys);
  };
  window.addEventListener("blur", update);
  // A click may bring the focus just before it arrives itself, and must still land on the note.
  window.addEventListener("focus", () => setTimeout(update, 150));
  document.addEventListener("pointerup", () => {
    window.focus();
    update();
  });
  update();
}

/** Marks each panel that has more below. Phones and some desktops show no scroll bar. */
function markOverflow() {
  for (const panel of document.querySelectorAll("main, aside, #roster, #inspector, dialog")) {
    const scrolls = getComputedStyle(panel).overflowY === "auto";
    const more = scrolls && panel.scrollHeight - panel.clientHeight - panel.scrollTop > 10;
    panel.classList.toggle("more", more);
    if (!more) continue;
    const { left, top } = panel.getBoundingClientRect();
    const box = { left: left + panel.clientLeft, bottom: top + panel.clientTop + panel.clientHeight + 1, width: panel.clientWidth };
    for (const [name, pixels] of Object.entries(box)) panel.style.setProperty(`--${name}`, `${pixels}px`);
  }
}

// What tells a newcomer what there is: the skills in the help, the note on the keys, and the marks on panels that scroll.

function describeSkill(kit, slot) {
  return [kit.effects[slot], kit.terms[slot]].filter(Boolean).join(" · ");
}

/** Lists every kit's skills in the help, the one named `first` on top. */
function listSkills({ kits }, first) {
  for (const kit of [...kits].sort((a, b) => (b.name === first) - (a.name === first))) {
    const rows = kit.skills.flatMap((name, slot) => [element("dt", {}, name), element("dd", {}, describeSkill(kit, slot))]);
    byId("kits").append(element("h3", {}, kit.name, element("small", {}, `health ${kit.health}, mana ${kit.mana}`)), element("dl", {}, ...rows));
  }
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

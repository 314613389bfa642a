"""Paints the play window: the team's view of the map, and beside it health, statuses, the skill bar and the keys."""

from typing import TYPE_CHECKING

import numpy as np

from fogline.agents.keyboard.player import KeyboardPlayer, cannot_cast
from fogline.envs.arena import TeamWorldState
from fogline.envs.render import Renderer
from fogline.envs.render.ground import draw_icon
from fogline.envs.render.looks import status_icon, tile_icon
from fogline.envs.render.pen import Pen, load_pygame
from fogline.envs.render.style import PALETTE
from fogline.envs.render.words import effects_of, status_effects, terms_of, tile_effects
from fogline.envs.tables.modes import CONTROL, ELIMINATION, MODDED, RAID
from fogline.envs.tables.rules import Rules

if TYPE_CHECKING:
    from pygame import Surface

PANEL_WIDTH, PANEL_HEIGHT = 330, 660
_MARGIN, _INNER = 14, 302
_COLUMN = _MARGIN + _INNER  # What a second column adds: for statuses, tiles and further skills.
_SKILLS_IN_COLUMN, _STATUS_ROWS, _TILE_ROWS = 4, 4, 10
_GOALS = {
    ELIMINATION: "Be the last team standing.",
    CONTROL: "Stand alone on a point to take it.",
    RAID: "Work your site (F), then carry it home.",
}
KEYS = (
    ("W A S D, arrows", "run; with Shift, sneak"),
    ("{skills}", "skills"),
    ("left click", "go there, or pick a target"),
    ("right click, Q, E", "look there, turn"),
    ("Tab", "next target"),
    ("F", "door or site"),
    ("R", "potion"),
    ("+  -", "pace; the lowest is by turns"),
    ("Space, full stop", "pause, wait a tick"),
    ("Esc", "save and leave"),
)


def _aim_of(rules: Rules) -> str:
    if rules.game.mode == MODDED:
        return f"First to {rules.game.score_limit}. Goals: {', '.join(dict.fromkeys(rules.goal_names))}."
    if rules.game.mode == ELIMINATION and rules.game.respawn:
        return f"Be the first to {rules.game.score_limit} {'points' if rules.scenario.mods else 'kills'}."
    return _GOALS[rules.game.mode]


class Screen:
    """Everything on it comes from the team's own knowledge."""

    def __init__(self, renderer: Renderer, state: TeamWorldState, player: KeyboardPlayer) -> None:
        self.renderer, self.state, self.player = renderer, state, player
        self.new_tick()
        rules = state.rules
        self._skills = rules.skill_names[self._mine("kit")]
        self._wide = bool(len(self._skills) > _SKILLS_IN_COLUMN or rules.num_statuses or rules.tile_signs)
        self.size = (
            self._map.get_width() + PANEL_WIDTH + _COLUMN * self._wide,
            max(self._map.get_height(), PANEL_HEIGHT),
        )

    def new_tick(self) -> None:
        """Paint the map again."""
        self._map = self.renderer.surface()

    def paint(self, window: "Surface", pace: str, banner: str) -> None:
        window.fill(PALETTE["ink"])
        window.blit(self._map, (0, 0))
        self._mark(window)
        if banner:
            pen, middle = Pen(window, 1), self._map.get_width() / 2
            pen.box(middle - 190, 44, 380, 40, PALETTE["ink"], 8)
            pen.text(banner, (middle, 65), 18, PALETTE["hit"])
        panel = window.subsurface((self._map.get_width(), 0, self.size[0] - self._map.get_width(), self.size[1]))
        panel.fill(PALETTE["panel"])
        pen = Pen(panel, 1)
        self._body(pen)
        second = Pen(panel.subsurface((_COLUMN * self._wide, 0, PANEL_WIDTH, self.size[1])), 1)
        for slot in range(len(self._skills)):
            self._skill(pen if slot < _SKILLS_IN_COLUMN else second, slot, 160 + 54 * (slot % _SKILLS_IN_COLUMN))
        if self._wide:
            self._statuses(second)
            self._tiles(second)
        pen.text(self.player.notice or self._condition(), (_MARGIN, 390), 15, PALETTE["hit"], "midleft", room=_INNER)
        digits = " ".join(str(slot + 1) for slot in range(len(self._skills)))
        for line, (keys, meaning) in enumerate(KEYS):
            pen.text(keys.format(skills=digits), (_MARGIN, 422 + 20 * line), 13, PALETTE["text"], "midleft")
            pen.text(meaning, (_MARGIN + 118, 422 + 20 * line), 13, PALETTE["quiet"], "midleft")
        pen.text(pace, (_MARGIN, 638), 14, PALETTE["text"], "midleft")

    def _mark(self, window: "Surface") -> None:
        """Ring the player's character, its target and its destination."""
        state, draw, target = self.state, load_pygame().draw, self.player.target
        cell = self.renderer.center_of((1, 0))[0] - self.renderer.center_of((0, 0))[0]
        roster = state.roster
        for unit, color in ((target, PALETTE["hit"]), (int(state.units[0]), PALETTE["text"])):
            if unit is not None and roster.alive[0, unit] and roster.seen[0, unit] == state.tick[0]:
                x, y = state.rules.from_frame(state.team, roster.x[0, unit], roster.y[0, unit])
                draw.aacircle(window, color, self.renderer.center_of((int(x), int(y))), cell * 0.72, 2)
        if self.player.destination is not None:
            draw.aacircle(window, PALETTE["text"], self.renderer.center_of(self.player.destination), cell * 0.15)

    def _body(self, pen: Pen) -> None:
        rules, kit = self.state.rules, self._mine("kit")
        name = f"{rules.scenario.teams[self.state.team].name}_{self.state.slots[0]}"
        pen.text(f"You: {name}, {rules.kit_names[kit]}", (_MARGIN, 24), 20, PALETTE["text"], "midleft", room=_INNER)
        pen.text(_aim_of(rules), (_MARGIN, 50), 13, PALETTE["quiet"], "midleft", room=_INNER)
        for top, field, color in ((68, "health", "#1f7a5c"), (98, "mana", "#3a5fb0")):
            have, full = self._mine(field), int(getattr(rules.kits, field)[kit])
            pen.box(_MARGIN, top, _INNER, 24, PALETTE["ink"], 4)
            if have:
                pen.box(_MARGIN, top, _INNER * have / full, 24, color, 4)
            pen.text(f"{field} {have} / {full}", (_MARGIN + 8, top + 13), 14, PALETTE["text"], "midleft")
        pen.text(f"potions: {self._mine('potions')}", (_MARGIN, 141), 14, PALETTE["quiet"], "midleft")

    def _skill(self, pen: Pen, slot: int, top: int) -> None:
        name, room = self._skills[slot], _INNER - 40
        skill, cooldown = self.state.rules.book.skills[name], self.state.roster.cooldown[0, self.state.units[0], slot]
        ready, cause = self.player.aim(self.state, slot) is not None, cannot_cast(self.state, slot)
        lacks = {"mana": "no mana", "silenced": "can't cast"}.get(cause, "no target")
        status = "ready" if ready else f"{cooldown} to go" if cooldown else "busy" if self._condition() else lacks
        pen.box(_MARGIN, top, _INNER, 51, PALETTE["cover" if ready else "ink"], 6)
        if cooldown:
            pen.box(_MARGIN + 4, top + 47, (_INNER - 8) * cooldown / max(skill.cooldown, cooldown), 3, PALETTE["zone"])
        bright = PALETTE["text" if ready else "quiet"]
        pen.text(str(slot + 1), (_MARGIN + 16, top + 24), 22, PALETTE["hit"] if ready else bright)
        pen.text(name, (_MARGIN + 34, top + 11), 15, bright, "midleft", room=room - 70)
        pen.text(status, (_MARGIN + _INNER - 8, top + 11), 13, PALETTE["heal"] if ready else bright, "midright")
        pen.text(effects_of(skill), (_MARGIN + 34, top + 27), 12, PALETTE["quiet"], "midleft", room=room)
        pen.text(terms_of(skill), (_MARGIN + 34, top + 40), 12, PALETTE["quiet"], "midleft", room=room)

    def _statuses(self, pen: Pen) -> None:
        """The character's own, the longest first. With more than fit, each has only its name and ticks."""
        book, left = self.state.rules.book, self.state.statuses[0, self.state.units[0]].tolist()
        held = sorted(((ticks, name) for ticks, name in zip(left, book.statuses, strict=True) if ticks), reverse=True)
        if book.statuses:
            pen.text("Your statuses" if held else "No status", (_MARGIN, 24), 14, PALETTE["quiet"], "midleft")
        roomy = len(held) <= _STATUS_ROWS
        for place, (ticks, name) in enumerate(held):
            status = book.statuses[name]
            column, row = (0, place) if roomy else divmod(place, 2 * _STATUS_ROWS)
            x, y = _MARGIN + column * _INNER / 2, 44 + row * (28 if roomy else 14)
            draw_icon(pen, status_icon(status), (x + 7, y), 7 if roomy else 5)
            room = _INNER / (1 if roomy else 2) - 22
            pen.text(f"{ticks}  {name}", (x + 20, y), 14 if roomy else 12, PALETTE["text"], "midleft", room=room)
            if roomy:
                pen.text(status_effects(status), (x + 20, y + 13), 12, PALETTE["quiet"], "midleft", room=room)

    def _tiles(self, pen: Pen) -> None:
        book = self.state.rules.book
        for row, tile in enumerate(list(book.tiles.values())[:_TILE_ROWS]):
            y = 422 + 20 * row
            draw_icon(pen, tile_icon(tile, book.statuses), (_MARGIN + 7, y), 7)
            pen.text(tile_effects(tile), (_MARGIN + 20, y), 12, PALETTE["quiet"], "midleft", room=_INNER - 22)

    def _condition(self) -> str:
        if not self._mine("alive"):
            return f"Back in {self._mine('respawn')}" if self.state.rules.game.respawn else "You have fallen"
        timers = {"Stunned": self._mine("stun"), "Winding up": self._mine("windup")}
        return next((f"{what}: {ticks}" for what, ticks in timers.items() if ticks), "")

    def _mine(self, field: str) -> int:
        return int(np.asarray(getattr(self.state.me, field))[0, 0])

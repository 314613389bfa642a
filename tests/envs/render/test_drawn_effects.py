"""How a user's own game is drawn: kits with no role, areas, statuses, tiles, pushes and criticals."""

import re

import numpy as np
import pytest
from own_game import fight_on, own_game, recorded

from fogline import envs
from fogline.envs.render import map_picture, map_text
from fogline.envs.render.looks import kit_badges, kit_letters
from fogline.envs.render.style import PALETTE
from fogline.envs.scenario.skills import Kit


def lines_of(renderer):
    return re.sub(r"\x1b\[[0-9;]*m", "", renderer.render("ansi")).splitlines()[1:]


def has_color(renderer, cell, name):
    (x, y), reach = renderer.center_of(cell), renderer._painter.cell // 2
    patch = renderer.render()[y - reach : y + reach, x - reach : x + reach].astype(int)
    return (abs(patch - tuple(bytes.fromhex(PALETTE[name][1:]))) < 12).all(axis=-1).any()


def test_an_area_is_shown_while_it_is_wound_up_and_as_it_lands():
    fight = fight_on("1...2#\n......\n......")
    renderer = envs.Renderer(fight.arena, size=240)
    fight.play("fireball")
    assert lines_of(renderer)[:3] == ["M→. . ::M←##", ". . . ::::::", ". . . . . . "]
    assert lines_of(renderer)[3].endswith("winding up fireball at 4, 0")
    fight.play("idle", "run S")
    assert not has_color(renderer, (3, 0), "hit")
    fight.play("idle", "run S")
    assert lines_of(renderer)[:3] == ["M→. . ****##", ". . . ******", ". . . . M↓. "]
    assert not renderer._scene().criticals  # It hit nobody.
    fight.play("fireball")
    fight.play(times=2)
    assert renderer._scene().criticals == ((4, 2),)
    assert has_color(renderer, (3, 2), "harm")  # a point of the star


@pytest.mark.parametrize(
    ("drawing", "skill", "trail"), [("12..", "gust", (1, 1, "push")), ("1.2", "pounce", (0, 0, "dash"))]
)
def test_a_push_and_a_dash_leave_a_trail_and_a_step_does_not(drawing, skill, trail):
    fight = fight_on(drawing)
    renderer = envs.Renderer(fight.arena, team="red")
    renderer.render("ansi")
    fight.play(skill)
    for _ in range(2):
        assert [(each.unit, each.x, each.cause) for each in renderer._scene().trails] == [trail]
    fight.play("run W", "run W")
    assert not renderer._scene().trails


def test_statuses_are_shown_and_change_what_a_view_sees():
    fight = fight_on("1...2...")
    red, blue = (envs.Renderer(fight.arena, team=team, size=320) for team in ("red", "blue"))
    fight.play("idle", "veil")
    assert lines_of(red)[0] == "M→. . . m?. . . "
    assert lines_of(blue)[-1].endswith("veiled 8")
    assert has_color(blue, (4, 0), "brush")
    assert not has_color(red, (4, 0), "brush")
    fight.play("idle", "dazzle")
    assert lines_of(red)[0] == "M→. .   m?      "


def test_a_pickup_is_there_gone_or_not_known():
    fight = fight_on("1e.+.e2")
    views = [envs.Renderer(fight.arena, team=team) for team in (None, "red", "blue")]
    fight.play("run E")
    fight.play("run E")
    assert [lines_of(view)[0] for view in views] == [". e_M→++. e!M←", ". e_M→++  e   ", "  e   ++. e!M←"]


@pytest.mark.parametrize("vision", ["fog", "private"])
def test_a_turned_teams_view_has_only_what_is_true(vision):
    replay, met = recorded(vision), set()
    for truth, view in zip(replay._scenes(None), replay._scenes(1), strict=True):
        assert truth.absent == view.absent == (2,)
        assert 2 not in {*truth.dead, *view.dead, *(figure.unit for figure in truth.figures + view.figures)}
        real = {figure.unit: figure for figure in truth.figures}
        for figure in (each for each in view.figures if each.alive and not each.age):
            assert view.visible[figure.y, figure.x]
            assert figure.statuses == real[figure.unit].statuses
            assert figure.aim in (None, real[figure.unit].aim)
        assert {(a.caster, a.x, a.y, a.progress) for a in view.areas} <= {
            (a.caster, a.x, a.y, a.progress) for a in truth.areas
        }
        assert set(view.criticals) <= set(truth.criticals)
        for (x, y, _), known, wait in zip(replay._scenery.backdrop.pickups, view.pickups, truth.pickups, strict=True):
            assert (known is not None) == view.visible[y, x]
            assert known is None or bool(known) == bool(wait)
        met |= {name for name in ("areas", "criticals", "trails") if getattr(view, name)}
    assert met == {"areas", "criticals", "trails"}


def test_kits_without_a_role_are_told_apart():
    kits = {name: Kit(skills=("jab",)) for name in ("mage", "monk", "Bard", "魔女", "tank 1", "imp 2", "ogre 2")}
    kits["rogue"] = Kit(role="blade", skills=("jab",))
    assert kit_letters(kits) == list("MOACTIGB")
    assert kit_badges(kits) == [*"MOAC1IG", ""]
    generated = envs.Arena("duel", kits="train", backend="numpy").rules.book.kits
    assert len(set(kit_badges(generated))) == len(generated)


def test_a_bare_map_has_its_tiles_and_spawns():
    lines = map_text(own_game()).splitlines()
    assert lines[:2] == [". ~~. . ##. 2 2 2 ", ". ~~h!. ++. . e!. "]
    assert "h  pickup: heals 30, returns after 6" in lines
    picture = map_picture(own_game(), size=360)
    assert (picture.dtype, picture.shape[1:]) == (np.uint8, (360, 3))
    assert "*A" in map_text("control")
    with pytest.raises(envs.InputError, match="number must be a whole number from 0 to 0"):
        map_picture("duel", number=1)

import pytest
from own_game import fight_on, own_game
from staging import Fight

from fogline import envs
from fogline.agents.keyboard import KeyboardPlayer
from fogline.agents.keyboard.setup import deal
from fogline.envs.render.pen import load_pygame

pygame = load_pygame()


@pytest.fixture(autouse=True)
def display(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.init()
    yield
    pygame.display.quit()


class Person:
    """Plays a fight's first unit of `team`."""

    def __init__(self, drawing, team=0, stage=Fight, **settings):
        self.fight, self.player = stage(drawing, **settings), KeyboardPlayer()
        self.state = self.fight.state(team).select(sessions=0)

    def key(self, name, kinds=(pygame.KEYDOWN, pygame.KEYUP)):
        for kind in kinds:
            self.player.handle(pygame.event.Event(kind, key=pygame.key.key_code(name)), self.state)
        return self

    def hold(self, name):
        return self.key(name, [pygame.KEYDOWN])

    def click(self, cell, button=pygame.BUTTON_LEFT):
        self.player.handle(pygame.event.Event(pygame.MOUSEBUTTONDOWN, button=button), self.state, cell)
        return self

    def wait(self, ticks=1):
        for _ in range(ticks):
            actions = [0] * self.fight.arena.num_units
            actions[self.state.units[0]] = self.player.act(self.state)[0, 0]
            assert not self.fight.arena.step([actions]).illegal.any()
        return self.fight


TURNED = [{"name": "red", "size": 1}, {"name": "blue", "size": 1, "rotation": 180}]


def test_keys_and_clicks_mean_the_screens_directions_for_a_turned_team():
    person = Person("1....\n.....\n.....\n....2", team=1, teams=TURNED)
    fight = person.hold("w").hold("left").wait(2)
    assert (fight.x[1], fight.y[1]) == (2, 1)
    person.key("w", [pygame.KEYUP]).key("left", [pygame.KEYUP]).click((4, 1), pygame.BUTTON_RIGHT).wait()
    assert fight.facing[1] == 2
    person.click((0, 3)).wait(4)
    assert (fight.x[1], fight.y[1]) == (0, 3)


def test_a_tap_is_one_step_and_shift_sneaks():
    person = Person("1.....2", units={"facing": "N"})
    fight = person.hold("left shift").key("d").wait(4)
    assert (fight.x[0], fight.facing[0]) == (1, 0)


def test_a_click_walks_there_through_a_door():
    assert Person("1.+...2").click((4, 0)).wait(7).x[0] == 4


def test_eight_skills_go_to_any_of_eight_targets():
    person = Person("1222\n2222\n2...", stage=fight_on, target_slots=8, sight={"near": 7})
    assert person.click((3, 1)).key("7").wait().statuses == [0] * 7 + [1, 0]
    for _ in range(2):
        person.key("tab")
    assert person.key("1").wait().health == [100, 90, *[100] * 7]
    assert person.key("8").wait().arena.world.units.action[0, 0] == 27 + 7 * 8


def test_an_order_that_the_kit_or_a_status_rules_out_says_why():
    person = Person("1...2\n.....", stage=fight_on, units={"kit": ["brute", "mage"]})
    assert person.key("3").player.refuse_impossible(person.state)
    assert person.player.notice == "You have no skill 3"
    person.fight.play("idle", "dazzle")
    assert person.key("1").player.refuse_impossible(person.state)
    assert person.player.notice == "You can't cast now"


def test_a_rooted_character_walks_on_when_it_is_free():
    person = Person("12\n..\n..", stage=fight_on, units={"kit": "brute"})
    person.fight.play("idle", "hook")
    assert person.click((0, 2)).wait(2).y[0] == 0
    assert person.player.notice == "You can't step now"
    assert person.wait(2).y[0] == 2


def test_a_person_never_gets_a_unit_that_is_left_out():
    arena = envs.Arena(own_game(), backend="numpy", autoreset=False)
    for seed in range(12):
        slot = deal(arena, 0, "mage", seed)
        assert arena.world.units.health[0, slot] > 0
        assert arena.teams[0].sessions[slot].kit == ["mage"]
    arena = envs.Arena("duel", kits="test", backend="numpy", autoreset=False)
    deal(arena, 0, kit := arena.rules.kit_names[7], seed=0)
    assert arena.teams[0].sessions[0].kit == [kit]


def test_a_skill_goes_to_the_nearest_or_to_the_chosen_target():
    person = Person("122", units={"kit": "ranger"})
    assert person.key("2").wait().health == [100, 80, 100]
    assert person.click((2, 0)).key("2").wait().health == [100, 80, 80]
    assert person.key("tab").key("2").wait().health == [100, 60, 80]


def test_an_order_given_during_a_wind_up_keeps():
    person = Person("12", units={"health": [50, 100]})
    person.key("2").wait()
    assert person.key("r").wait(3).potions[0] == 0


def test_an_impossible_order_says_why():
    person = Person("1....2")
    person.key("1").wait(3)
    assert person.player.notice == "No target in reach"
    person.wait(6)
    assert person.player.notice == ""


def test_a_look_at_ones_own_cell_opens_no_door():
    fight = Person("1+.2").click((0, 0), pygame.BUTTON_RIGHT).wait()
    assert fight.arena.world.match.closed[0] == 1


def test_one_press_keeps_working_at_a_raids_site():
    person = Person("1.*...*.2", mode="raid", objective={"work": 4, "radius": 1}, units={"x": [6, 0]})
    person.key("f").wait(4)
    assert person.state.work[0] == 4

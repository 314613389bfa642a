"""The HTML viewer, driven in a real browser."""

import pytest
from modded_games import Hill, hill_game
from own_game import fight_on, recorded
from playwright.sync_api import expect
from staging import KITS, SKILLS, Fight

from fogline import envs
from fogline.envs.render.style import TEAM_COLORS

HOSTILE = "</script><b>"
# Counts the canvas's pixels near a colour: those of one cell, or all.
COUNT_PIXELS = """([color, cell]) => {
    const canvas = document.getElementById("field");
    const [size, left, top] = ["cell", "left", "top"].map((name) => Number(canvas.dataset[name]));
    const area = cell ? [left + cell[0] * size, top + cell[1] * size, size, size] : [0, 0, canvas.width, canvas.height];
    const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    pen.drawImage(canvas, 0, 0);
    const { data } = pen.getImageData(...area);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) {
        count += color.every((part, channel) => Math.abs(data[at + channel] - part) < 30);
    }
    return count / size / size;
}"""

CELL_PIXELS = """([x, y]) => {
    const canvas = document.getElementById("field");
    const [size, left, top] = ["cell", "left", "top"].map((name) => Number(canvas.dataset[name]));
    const pen = new OffscreenCanvas(8, 8).getContext("2d");
    pen.drawImage(canvas, left + (x + 0.5) * size - 4, top + (y + 0.5) * size - 4, 8, 8, 0, 0, 8, 8);
    return [...pen.getImageData(0, 0, 8, 8).data];
}"""
# The rows through which a line of the chart passes, near its start and near its end.
CHART_LINES = """() => {
    const { width, height } = document.getElementById("chart");
    const pen = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    pen.drawImage(document.getElementById("chart"), 0, 0);
    return [10, width - 10].map((x) => {
        const { data } = pen.getImageData(x, 0, 1, height);
        return [...Array(height).keys()].filter((row) => data[row * 4 + 3] > 100);
    });
}"""


@pytest.fixture(scope="module")
def tab(browser):
    """One page for all tests, with what it has complained of and requested."""
    page, complaints, requests = browser.new_page(offline=True), [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    yield page, complaints, requests
    page.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a replay, or a page's text. Afterwards there must have been no complaint and no request but the file's."""
    (page, complaints, requests), path = tab, tmp_path / "match.html"
    page.set_viewport_size({"width": 900, "height": 640})
    complaints.clear()
    requests.clear()

    def show(shown, **options):
        if isinstance(shown, str):
            path.write_text(shown, encoding="utf-8")
        else:
            shown.save(path, **options)
        page.goto(path.as_uri())
        page.wait_for_selector("#notice", state="hidden")
        return page

    yield show
    assert complaints == []
    assert set(requests) == {path.as_uri()}


@pytest.fixture(scope="module")
def control():
    return envs.record("goap", "utility", scenario="control", seed=1)


def paint(page, team, cell=None):
    """How many cells' worth of a team's colour is drawn."""
    return page.evaluate(COUNT_PIXELS, [list(bytes.fromhex(TEAM_COLORS[team][1:])), cell])


def click_cell(page, x, y):
    size, left, top = (int(page.get_attribute("#field", f"data-{name}")) for name in ("cell", "left", "top"))
    page.click("#field", position={"x": left + (x + 0.5) * size, "y": top + (y + 0.5) * size})


def tick_of(page):
    return int(page.input_value("#scrub"))


def test_a_full_control_match_is_under_two_megabytes(control, tmp_path):
    assert control.finished
    assert control.save(tmp_path / "match.html").stat().st_size < 2_000_000


def test_play_pause_scrub_step_and_speed(show, control):
    page = show(control)
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#clock")).not_to_have_text(f"0 / {control.ticks}")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")

    page.fill("#scrub", "60")
    assert page.locator(".side output").all_inner_texts() == [str(score) for score in control.truth.sides.score[60]]
    for key, tick in [("ArrowRight", 61), ("Shift+ArrowLeft", 51), ("Home", 0), ("ArrowLeft", 0)]:
        page.keyboard.press(key)
        assert tick_of(page) == tick
    page.click("#forward")
    assert tick_of(page) == 1

    page.keyboard.press("+")
    assert page.input_value("#speed") == "2"
    page.fill("#scrub", str(control.ticks - 3))
    expect(page.locator("#banner")).to_be_hidden()
    page.keyboard.press("Space")
    expect(page.locator("#banner")).to_have_text(("red wins", "blue wins", "Draw")[control.winner])
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")


def test_clicking_a_unit_shows_why_it_acts(show, control):
    page, units = show(control), control.truth.units
    page.fill("#scrub", "5")
    click_cell(page, units.x[5, 1], units.y[5, 1])
    note, inspector = control.explanations[5][1], page.locator("#inspector")
    expect(inspector.locator("h3")).to_contain_text("red_1")
    expect(inspector).to_contain_text(note["goal"])
    assert inspector.locator(".plan li").all_text_contents() == note["plan"]
    assert inspector.locator(".scores span.chosen").inner_text() == note["action"]
    assert float(inspector.locator(".scores output").first.inner_text()) == pytest.approx(
        max(note["scores"].values()), abs=0.006
    )

    page.locator("#views").get_by_text("blue").click()
    expect(inspector).to_contain_text("Whereabouts unknown")
    expect(inspector).not_to_contain_text("Why it acts", ignore_case=True)


def test_a_turned_teams_reasons_are_shown_in_the_maps_frame(show):
    fight = Fight("1....2", teams=[{"name": "red", "size": 1}, {"name": "blue", "size": 1, "rotation": 180}])
    recorder = envs.Recorder(fight.arena)
    note = {"probabilities": {"run E": 0.75, "idle": 0.25}, "value": -0.5, "source": "oracle", "location": [2, 0]}
    recorder.explain("blue", [note])
    fight.play("idle", "run E")
    assert fight.x == [0, 4]
    page = show(recorder.replay())
    click_cell(page, 5, 0)
    assert page.locator(".probabilities :is(span, output)").all_inner_texts() == ["run W", "75%", "idle", "25%"]
    assert page.locator(".facts dd").all_inner_texts() == ["run W", "3, 0", "oracle", "-0.5"]


def test_a_teams_view_draws_only_what_it_has_seen(show):
    drawing = """
        1.#.2
        ..#..
        .....
    """
    fight = Fight(drawing, sight={"near": 1}, units={"facing": ["S", "W"]})
    recorder = envs.Recorder(fight.arena)
    for move in ("S", "S", "W", "W", "W", "E", "E"):
        fight.play("idle", f"run {move}")
    fight.play("face N", "run N")
    replay = recorder.replay()
    told = replay.table().query("team == 0 and kind == 'sighting' and subject == 1")
    first, last = told.iloc[0], told.iloc[-1]
    assert 0 < first.tick < last.tick < replay.ticks

    page = show(replay, team="red")
    page.fill("#scrub", str(first.tick - 1))
    assert paint(page, "blue") == 0
    assert page.locator(".chip").all_inner_texts() == ["red_0\nbrawler", "blue_0\n?"]
    expect(page.locator("#log")).not_to_contain_text("blue_0")
    page.keyboard.press("0")
    assert paint(page, "blue") > 0.14

    page.keyboard.press("1")
    page.keyboard.press("ArrowRight")
    assert paint(page, "blue", [int(first.x), int(first.y)]) > 0.14
    expect(page.locator("#log")).to_contain_text("blue_0 is spotted")

    page.keyboard.press("End")
    assert 0 < paint(page, "blue", [int(last.x), int(last.y)]) < 0.14  # a ghost
    assert paint(page, "blue", [fight.x[1], fight.y[1]]) == 0


def test_no_view_of_a_real_match_draws_an_enemy_that_its_team_was_not_told_of(show, control):
    page, hidden = show(control, team="blue"), 0
    truth, sightings = control.truth.units, control.table().query("team == 1 and kind == 'sighting'")
    for tick in range(0, control.ticks, 17):
        page.fill("#scrub", str(tick))
        seen = set(sightings[sightings.tick == tick].subject)
        for unit in (unit for unit in range(5) if truth.health[tick, unit]):
            cell = (int(truth.x[tick, unit]), int(truth.y[tick, unit]))
            if cell in control.rules.maps[0].objectives:  # A point's marker has its owner's colour, which is public.
                continue
            drawn = paint(page, "red", list(cell)) > 0.14  # more than a ghost
            assert drawn == (unit in seen), (tick, unit)
            hidden += not drawn
    assert hidden


def test_names_from_files_stay_text(show):
    kits = {HOSTILE: {**KITS["brawler"], "skills": [HOSTILE, "slam", "bash", "shield"]}}
    teams = [{"name": HOSTILE, "size": 1}, {"name": "$script é", "size": 1}]
    skills = {**SKILLS, HOSTILE: SKILLS["jab"]}
    fight = Fight("12", name="</title>" + HOSTILE, teams=teams, kits=kits, skills=skills, units={"health": 10})
    recorder = envs.Recorder(fight.arena, players=[HOSTILE, '"><img src=x>'])
    recorder.explain(0, [{"action": HOSTILE, "scores": {HOSTILE: 1}, "goal": HOSTILE, "plan": [HOSTILE]}])
    fight.play(HOSTILE)
    page = show(recorder.replay())
    page.keyboard.press("u")
    for place in (
        "#subtitle",
        "#scoreboard",
        "#views",
        "#roster",
        "#inspector h3",
        ".plan",
        ".scores",
        ".tags >> nth=0",
    ):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    page.keyboard.press("End")
    expect(page.locator("#log")).to_contain_text(f"{HOSTILE}_0 casts {HOSTILE} on $script é_0")
    expect(page.locator("#banner")).to_have_text(f"{HOSTILE} wins")
    assert page.title().startswith("</title>" + HOSTILE)
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_a_mods_goals_and_events_and_the_radio_are_shown_to_those_that_know_them(show):
    page = show(hill_game(mods=[type(HOSTILE, (Hill,), {"goal_names": (HOSTILE, "flag")})]))
    page.fill("#scrub", "7")
    expect(page.locator("#subtitle")).to_contain_text(f"fog for red; private sight for blue · radio · mod {HOSTILE}")
    expect(page.locator("#scoreboard output")).to_have_text(["0", "4"])
    expect(page.locator("#eyes option[value='0']")).to_have_count(0)
    for line in (f"blue takes {HOSTILE}", "red_0 says 3", "moved: cell (3, 4), count 2 (told to red)"):
        expect(page.locator("#log")).to_contain_text(line)
    assert page.locator("script").count() == 2
    flag, bubble = ([0xB4, 0xBF, 0xD3], (7, 1)), ([0xE8, 0xED, 0xF6], (2, 1))
    page.keyboard.press("1")
    expect(page.locator("#seer")).to_be_hidden()
    assert min(page.evaluate(COUNT_PIXELS, each) for each in (flag, bubble)) > 0.1
    page.keyboard.press("2")
    expect(page.locator("#seer")).to_have_text("Seen by all of blue together")
    assert max(page.evaluate(COUNT_PIXELS, each) for each in (flag, bubble)) == 0
    for line in ("moved", "red_0 says"):
        expect(page.locator("#log")).not_to_contain_text(line)


def test_several_viewers_share_a_notebook(show):
    replays = [envs.record("rush", scenario=name, max_cycles=ticks) for name, ticks in (("duel", 3), ("royale", 5))]
    page = show("<!doctype html><meta charset=utf-8>" + "".join(replay._repr_html_() for replay in replays))
    duel, royale = page.frame_locator("iframe >> nth=0"), page.frame_locator("iframe >> nth=1")
    expect(duel.locator("#clock")).to_have_text("0 / 3")
    page.keyboard.press("End")
    expect(royale.locator("#keyless")).to_be_visible()
    expect(royale.locator("#clock")).to_have_text("0 / 5")
    royale.locator("#views").get_by_text("green").click()
    expect(royale.locator("#keyless")).to_be_hidden()
    expect(duel.locator("#keyless")).to_have_text("Click to use the keys")
    page.keyboard.press("End")
    expect(royale.locator("#clock")).to_have_text("5 / 5")
    expect(duel.locator("#clock")).to_have_text("0 / 3")


@pytest.mark.slow
@pytest.mark.parametrize("name", envs.scenario_names())
def test_every_tick_of_every_view_draws(show, name):
    page = show(envs.record("goap", "phantom", scenario=name))
    frames = page.evaluate("""() => {
        const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        const [scrub, drawn] = [document.getElementById("scrub"), new Set()];
        for (const view of document.querySelectorAll("#views button")) {
            view.click();
            press("Home");
            for (let tick = 0; tick < scrub.max; tick++) {
                press("u");
                press("ArrowRight");
                drawn.add(view.textContent + scrub.value);
            }
        }
        return drawn.size;
    }""")
    assert frames == tick_of(page) * page.locator("#views button").count()


def test_a_private_game_can_be_seen_as_each_unit_knew_it(show):
    fight = Fight("1.+.1.2", vision="private", units={"facing": ["W", "E", "W"]})
    recorder = envs.Recorder(fight.arena)
    recorder._verifies = False  # It is staged.
    fight.play()
    page = show(recorder.replay(), team="red_0")
    seer, inspector = page.locator("#seer"), page.locator("#inspector")
    expect(seer).to_have_text("Seen by red_0")
    assert paint(page, "blue") == 0
    page.keyboard.press("u")
    expect(inspector).to_contain_text("An ally's mana, cooldowns and reasons are hidden")
    page.keyboard.press("s")
    expect(seer).to_have_text("Seen by red_1")
    expect(inspector).to_contain_text("Why it acts")
    assert paint(page, "blue", [6, 0]) > 0.1
    page.keyboard.press("s")
    expect(page.locator("#log-title")).to_have_text("What blue_0 was told")
    page.keyboard.press("1")
    expect(seer).to_have_text("Seen by all of red together")
    page.select_option("#eyes", label="red_1")
    expect(seer).to_have_text("Seen by red_1")


def staged(fight, *ticks, note=None):
    recorder = envs.Recorder(fight.arena)
    recorder._verifies = False
    for texts in ticks:
        if note:
            recorder.explain(0, [note])
        fight.play(*texts)
    return recorder.replay()


@pytest.mark.parametrize("team", [None, "red"])
def test_the_log_says_who_did_what_and_how_health_really_changed(show, team):
    fight = Fight("122", units={"kit": ["brawler", "brawler", "ranger"], "health": [100, 50, 8]})
    page = show(staged(fight, ("jab", "idle", "mend 1"), ("idle", "idle", "idle")), team=team)
    page.keyboard.press("End")
    assert [line for line in page.locator("#log span").all_inner_texts() if "_" in line] == [
        "blue_0 regains 15 health, and has 65",
        "blue_1 casts mend on blue_0: 25 healing",
        "red_0 casts jab on blue_0: 10 damage",
    ]
    expect(page.locator("#verdict")).to_contain_text("cut short")
    page = show(staged(Fight("12", units={"health": 3}), ("jab",)), team=team)
    page.keyboard.press("d")
    expect(page.locator("#log")).to_contain_text("blue_0 loses 3 health, and has 0")
    expect(page.locator("#ending")).to_have_text("the last team standing")
    page = show(staged(Fight("1.2", clock=1), ("idle",)), team=team)
    page.keyboard.press("End")
    expect(page.locator("#ending")).to_have_text("the clock ran out with no side ahead")


def test_the_inspector_names_targets_and_says_why_a_worse_action_runs(show):
    note = {"action": "Attack", "scores": {"Attack": 0.1, "Block": 0.2}, "probabilities": {"cast:jab 0": 1}}
    page = show(staged(Fight("12"), ("slam",), ("idle",), note=note))
    page.keyboard.press("u")
    expect(page.locator(".facts")).to_contain_text("slam on blue_0")
    expect(page.locator(".probabilities")).to_contain_text("jab on blue_0")
    expect(page.locator("#held")).to_contain_text("held: by its margin")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#held")).to_contain_text("committed to slam")


def test_the_whole_log_can_be_reached_and_clicked_during_play(show, control):
    page, deaths = show(control), sorted(set(control.table().query("kind == 'death'").tick))
    for key, tick in (("d", deaths[0]), ("d", deaths[1]), ("Shift+D", deaths[0]), ("End", control.ticks)):
        page.keyboard.press(key)
        assert tick_of(page) == tick
    expect(page.locator("#log li").last).to_contain_text("The game begins")
    expect(page.locator("#ending")).not_to_be_empty()
    page.locator("#log li").first.focus()
    page.keyboard.press("ArrowDown")
    page.locator("#log li.major").last.focus()
    first_news = int(page.locator("#log li.major time").last.inner_text())
    page.keyboard.press("Enter")
    assert tick_of(page) == first_news

    page.fill("#scrub", "40")
    page.keyboard.press("Space")
    page.locator("#log li").last.dispatch_event("pointerdown")
    assert tick_of(page) == 0


def test_the_keyboard_chooses_units_both_ways_and_space_still_plays(show, control):
    page = show(control)
    page.locator(".chip").nth(2).focus()
    for key in ("Enter", "Space"):
        page.keyboard.press(key)
    expect(page.locator("#play")).to_have_attribute("aria-label", "Pause")
    expect(page.locator("#inspector h3")).to_contain_text("red_2")
    page.keyboard.press("Shift+U")
    expect(page.locator("#inspector h3")).to_contain_text("red_1")


def test_space_presses_a_focused_button_and_plays_after_a_menu_or_the_help(show, control):
    page = show(control)
    page.locator("#forward").focus()
    page.keyboard.press("Space")
    assert tick_of(page) == 1

    page.click("#speed")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#speed")).to_have_value("2")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Pause")

    page.click("#help")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")
    page.keyboard.press("Space")  # on Close
    expect(page.locator("#legend")).to_be_hidden()
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Pause")


def test_c_toggles_the_sight_cones_of_the_units_whose_minds_the_view_knows(show):
    page = show(staged(Fight("1.....+.....2"), ()))

    def lit():
        """Whether C changes the floor in front of red, and in front of blue."""
        pictures = []
        for _ in range(2):
            pictures.append([page.evaluate(CELL_PIXELS, cell) for cell in ([2, 0], [10, 0])])
            page.keyboard.press("c")
        return [sum(on) > sum(off) for on, off in zip(*pictures, strict=True)]

    assert lit() == [True, True]
    page.keyboard.press("1")
    assert lit() == [True, False]


@pytest.mark.parametrize(("answer", "health", "line"), [("bash", 100, "is interrupted"), ("jab", 5, "falls")])
def test_a_cast_that_is_cut_short_at_once_has_its_target_and_a_line(show, answer, health, line):
    page = show(staged(Fight("12", units={"health": [health, 100]}), ("slam", answer)))
    page.keyboard.press("u")
    expect(page.locator(".facts")).to_contain_text("slam on blue_0")
    page.keyboard.press("End")
    for view, knows in (("0", True), ("1", True), ("2", False)):
        page.keyboard.press(view)
        assert (f"red_0 {line} while winding up slam" in page.inner_text("#log")) == knows


@pytest.mark.parametrize(("start", "move", "seen"), [(1, "E", True), (2, "E", False), (3, "W", True)])
def test_a_teams_view_has_the_cross_where_the_unit_fell_if_it_saw_that(show, start, move, seen):
    settings = {"sight": {"radius": 2}, "zone": {"start": 0, "end": 1, "radius": 0, "damage": 5}}
    fight = Fight(
        "1........2", kits={"brawler": KITS["brawler"]}, units={"x": [0, start], "health": [100, 5]}, **settings
    )
    replay = staged(fight, ("idle", f"run {move}"))
    page = show(replay, team="red")
    page.keyboard.press("End")
    page.keyboard.press("c")
    cells = [page.evaluate(CELL_PIXELS, [x, 0]) for x in (1, 2, 3)]
    crosses = [x for x, pixels in enumerate(cells, 1) if max(pixels[1::4]) > 110]  # Blue has green in it.
    assert crosses == [fight.x[1]] * seen
    assert [figure.x for figure in replay._scenes(0)[-1].figures if figure.unit == 1] == crosses
    assert page.inner_text(".chip >> nth=1") == ("blue_0\nbrawler" if start <= 2 else "blue_0\n?")
    expect(page.locator("#log")).to_contain_text("red_0 is outside the zone: 5 damage")
    assert ("blue_0 is outside the zone" in page.inner_text("#log")) == seen


def test_effects_are_drawn_told_and_explained_and_their_names_stay_text(show):
    statuses, tiles = {HOSTILE: {"ticks": 6, "health": -4}}, {"<": {"status": HOSTILE, "returns": 9}}
    skills = {"venom": {"target": "enemy", "range": 3, "status": HOSTILE}}
    fight = fight_on("1.2....\n.......\n<......", statuses=statuses, tiles=tiles, skills=skills)
    page = show(staged(fight, ("venom",), ("gust",), ("fireball",), ("idle",), ("idle",), ("run S",), ("run S",)))
    page.keyboard.press("c")
    page.fill("#scrub", "2")
    assert paint(page, "blue", [3, 0]) > 0.02  # the push's trail
    assert paint(page, "red", [5, 1]) == 0
    page.keyboard.press("ArrowRight")
    assert paint(page, "red", [5, 1]) > 0.02  # the area's outline
    click_cell(page, 4, 0)
    expect(page.locator("#inspector .statuses")).to_have_text(f"{HOSTILE} 4")
    page.keyboard.press("End")
    for line in (
        f"blue_0 gains the status {HOSTILE}",
        "blue_0 is pushed to 4, 0",
        "red_0 casts fireball at 4, 0: 40 damage in all, critical",
        "red_0 takes the pickup < at 0, 2",
        f"blue_0 loses the status {HOSTILE}",
    ):
        expect(page.locator("#log")).to_contain_text(line)
    page.keyboard.press("?")
    expect(page.locator("#effects")).to_contain_text(f"<pickup: gives {HOSTILE}, returns after 9")
    expect(page.locator("#kits")).to_contain_text("pushes 2")
    expect(page.locator("dt[data-mark=area]")).to_be_visible()
    assert (page.locator("script").count(), page.locator("#legend b").count()) == (2, 0)


def test_every_view_of_a_users_game_draws_and_has_no_unit_that_is_left_out(show):
    replay = recorded("private")
    page, names = show(replay), ["red_0", "red_1", "blue_0", "blue_1", "blue_2"]
    assert page.locator(".chip b").all_inner_texts() == names
    assert page.locator("#eyes option").all_text_contents()[1:] == names
    met = page.evaluate("""() => {
        const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        return [..."012sssss"].map((view) => {
            for (const key of [view, "Home", ...Array(Number(scrub.max)).fill("ArrowRight")]) press(key);
            return document.querySelector("#inspector h3")?.firstChild.textContent;
        });
    }""")
    assert met[3:] == names
    assert page.locator(".side output").all_inner_texts() == list(map(str, replay.truth.sides.score[-1]))


def test_a_teams_chart_does_not_use_a_kit_before_it_is_seen(show):
    kits, lines = {"brawler": KITS["brawler"], "weakling": {**KITS["brawler"], "health": 30}}, []
    for kit in kits:
        fight = Fight("1......2", kits=kits, sight={"radius": 2}, units={"kit": ["brawler", kit]})
        page = show(staged(fight, *[("idle", "run W")] * 6), team="red")
        lines.append(page.evaluate(CHART_LINES))
    assert lines[0][0] == lines[1][0]
    assert lines[0][1] != lines[1][1]


def test_a_teams_log_has_no_edit_that_it_did_not_see(show):
    fight = Fight("1+2")
    recorder = envs.Recorder(fight.arena)
    recorder._verifies = False
    recorder.edit(1, health=5)
    fight.play()
    page = show(recorder.replay())
    page.keyboard.press("End")
    expect(page.locator("#log")).to_contain_text("blue_0 is changed by hand")
    page.keyboard.press("1")
    expect(page.locator("#log")).not_to_contain_text("blue_0")


def test_at_any_size_all_reasons_can_be_read_and_what_is_cut_off_says_so(show, control):
    page = show(control)
    page.fill("#scrub", "24")
    page.keyboard.press("u")
    last = page.locator("#inspector > :last-child")
    for width, height in [(360, 640), (740, 360), (960, 600)]:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("document.querySelectorAll('main, aside, #inspector').forEach((panel) => panel.scrollTo(0, 0))")
        expect(last).not_to_be_in_viewport(ratio=1)
        expect(page.locator(".more:has(.facts)")).to_have_count(1)
        for part in page.locator("#inspector > *").all():
            part.evaluate("part => part.scrollIntoView({ block: 'center' })")
            expect(part).to_be_in_viewport(ratio=0.98)
            assert part.evaluate("part => part.scrollWidth <= part.clientWidth")
        expect(page.locator("#play")).to_be_in_viewport(ratio=1)


def test_in_a_narrow_window_every_control_can_be_reached(show):
    page = show(envs.record("rush", scenario="battle", max_cycles=30))
    page.set_viewport_size({"width": 360, "height": 640})
    for name in ("back", "play", "forward", "scrub", "speed", "help"):
        expect(page.locator(f"#{name}")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    (chip := page.locator(".chip").last).focus()
    box = chip.bounding_box()
    assert box["y"] + box["height"] <= page.locator("footer").bounding_box()["y"]
    assert chip.evaluate("chip => parseFloat(getComputedStyle(chip).fontSize)") >= 11

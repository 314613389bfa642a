"""The live widget in a real browser, with the match in this process in place of a kernel."""

import json

import pytest
from own_game import own_game
from playwright.sync_api import expect
from staging import KITS, scenario_on

from fogline import envs
from fogline.envs.viewer.page import asset

# As much of a notebook as the widget's module needs.
NOTEBOOK = """async ([source, page]) => {
    const { default: widget } = await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
    const listeners = (window.listeners = {});
    const model = { get: () => page, send: toKernel, on: (name, listener) => (listeners[name] = listener), off() {} };
    window.cleanUp?.();
    document.querySelector("div").replaceChildren();
    window.cleanUp = widget.render({ model, el: document.querySelector("div") });
    Object.assign(document.querySelector("input"), { value: "" }).focus();
    window.polling ??= (async () => {
        for (;;) {
            for (const message of JSON.parse(await fromKernel())) window.listeners["msg:custom"](message);
            await new Promise((done) => setTimeout(done, 20));
        }
    })();
}"""
OPEN = scenario_on("1..2....\n........\n.......#", kits={"brawler": KITS["brawler"]}, sight={"near": 7})


class Notebook:
    """One page, which shows one widget after another."""

    def __init__(self, page):
        self.page, self.frame = page, page.frame_locator("iframe")
        self.widget, self.answers, self.outbox, self.complaints = None, True, [], []
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.expose_function("toKernel", lambda message: self.answers and self.widget._receive(None, message, None))
        page.expose_function("fromKernel", self._collect)
        page.set_content('<body style="margin: 0"><div></div><input>')

    def _collect(self):
        messages, self.outbox[:] = json.dumps(self.outbox), []
        return messages

    def show(self, widget, click=True):
        self.widget, self.answers, self.outbox = widget, True, []
        widget.send = self.outbox.append
        self.page.evaluate(NOTEBOOK, [asset("widget.js"), widget._page])
        self.at(widget.tick, widget.tick)
        if click:
            self["keyless"].click()

    def __getitem__(self, name):
        return self.frame.locator(f"#{name}")

    def at(self, tick, last):
        expect(self["clock"]).to_have_text(f"{tick} / {last}")

    def says(self, text):
        expect(self["message"]).to_contain_text(text)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def point(self, x, y):
        """Of the page, from the map's coordinates, in which 0.5 is the middle of the first cell."""
        size, left, top = (int(self["field"].get_attribute(f"data-{name}")) for name in ("cell", "left", "top"))
        box = self["field"].bounding_box()
        return box["x"] + left + x * size, box["y"] + top + y * size

    def drag(self, start, end):
        mouse = self.page.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(*end)
        mouse.up()


@pytest.fixture(scope="module")
def shared(browser):
    page = browser.new_page()
    page.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    yield Notebook(page)
    expect.set_options(timeout=None)
    page.close()


@pytest.fixture
def notebook(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shared.page.set_viewport_size({"width": 900, "height": 800})
    shared.complaints.clear()
    yield shared
    shared.widget.close()
    assert shared.complaints == []


def live(scenario=OPEN, **options):
    return envs.live(scenario, "idle", seed=1, pace=20, **options)


@pytest.mark.parametrize("button", ["left", "right"])
def test_it_asks_for_a_click_whenever_it_lacks_the_keys_and_that_click_is_no_order(notebook, button):
    notebook.show(live(), click=False)
    for tick in range(2):
        expect(notebook["keyless"]).to_be_visible()
        expect(notebook["message"]).to_be_empty()
        notebook.press("d", "d")
        assert notebook.page.input_value("input") == "dd" * (tick + 1)
        notebook.page.mouse.click(*notebook.point(5.5, 1.5), button=button)
        expect(notebook["keyless"]).to_be_hidden()
        notebook.press(".")
        notebook.at(tick + 1, tick + 1)
        notebook.page.click("input")
    assert notebook.widget.replay().actions[:, 0].tolist() == [0, 0]


def test_a_finished_game_plays_back_and_only_an_order_takes_ticks_back(notebook):
    (widget := live(OPEN.override(clock=8))).step(8)
    notebook.show(widget)
    notebook["scrub"].fill("2")
    notebook.says("An order here takes back 6 later ticks")
    notebook.press("ArrowRight", "n", "Backspace", "t")
    notebook.at(3, 8)
    for name, tick in (("forward", 4), ("back", 3), ("play", 8), ("back", 7)):
        notebook[name].click()
        notebook.at(tick, 8)
    notebook.press("ArrowUp", "r")
    notebook.says("You are unhurt")
    assert widget.replay().finished
    notebook.press("Home", "s")
    notebook.at(1, 1)
    notebook.says("Took back 8 ticks")


def test_playing_back_an_unfinished_game_stops_at_its_last_tick_and_then_it_runs_on(notebook):
    (widget := live(OPEN.override(clock=9), player="idle")).step(5)
    notebook.show(widget)
    notebook.press("Home", "Space")
    notebook.at(5, 5)
    notebook.says("Space plays. Drag")
    notebook.press("Space")
    notebook.at(9, 9)


def test_a_click_that_slips_picks_the_target_and_a_drag_is_refused_in_the_players_words(notebook):
    notebook.show(widget := live())
    x, y = notebook.point(4, 0.5)  # the edge of the enemy's cell
    notebook.drag((x - 2, y), (x + 1, y))
    expect(notebook["inspector"]).to_contain_text("blue_0")
    notebook["health"].fill("999")
    notebook.press("Enter")
    notebook.says("blue_0's health must be a whole number from 0 to 100, not 999")
    assert (widget.tick, widget._match.person.target) == (0, 1)

    notebook.drag(notebook.point(3.5, 0.5), notebook.point(0.5, 0.5))
    notebook.says("blue_0 cannot stand at 0, 0, where it shares its cell with red_0")
    notebook.drag(notebook.point(3.5, 0.5), notebook.point(4.5, 0.5))
    notebook.at(1, 1)
    assert widget.replay().truth.units.x[-1].tolist() == [0, 4]


def test_while_paused_a_refusal_comes_at_once_and_each_click_walks_a_step(notebook):
    notebook.show(widget := live())
    notebook.press("1")
    notebook.says("No target in reach")
    notebook.at(0, 0)
    for tick in (1, 2, 3):
        notebook.page.mouse.click(*notebook.point(6.5, 2.5))
        notebook.at(tick, tick)
        notebook.says("W A S D")
    assert widget.replay().truth.units.x[:, 0].tolist() == [0, 1, 2, 3]
    notebook.frame.get_by_role("button", name="shield").click()
    expect(notebook["status"]).to_contain_text("blocking")


def test_after_the_ghost_a_new_game_has_the_usual_opponent_and_each_game_is_saved_once(notebook, tmp_path):
    notebook.show(live())
    for number, (button, opponent) in enumerate([("ghost", "ghost"), ("again", "idle-v0")], 1):
        notebook.press("s")
        notebook.at(1, 1)
        notebook[button].click()
        notebook.says(f"saved as replays/custom-00{number}.fogreplay")
        expect(notebook["scoreboard"]).to_contain_text(opponent)
    notebook.press("s")
    notebook["save"].click()
    notebook.says("Saved")
    notebook["again"].click()
    notebook.at(0, 0)
    saved = [envs.Replay.load(path).players[1] for path in sorted(tmp_path.glob("replays/*"))]
    assert saved == ["idle-v0", "ghost", "idle-v0"]


def test_a_kernel_that_does_not_answer_is_reported_until_it_does(notebook):
    notebook.show(live())
    notebook.answers = False
    notebook.press("s")
    expect(notebook["notice"]).to_contain_text("run the cell again")
    notebook.answers = True
    notebook.press("s")
    notebook.at(1, 1)
    expect(notebook["notice"]).to_be_hidden()


def test_eight_skills_have_keys_and_buttons_that_fit_beside_the_statuses(notebook):
    notebook.show(widget := live(own_game(), kit="mage", allies="idle"))
    notebook.press("8", "6")
    notebook.at(2, 2)
    assert widget.replay().truth.units.landed[1:, widget._match.mine.units[0]].tolist() == [7, 5]
    assert notebook["my-statuses"].locator("li").all_inner_texts() == ["veiled 8"]
    for width, height in [(960, 650), (360, 740), (740, 360)]:
        notebook.page.set_viewport_size({"width": width, "height": height})
        for name in ("field", "skills", "my-statuses", "save", "play"):
            expect(notebook[name]).to_be_in_viewport(ratio=0.99)
        assert notebook["field"].bounding_box()["height"] >= 150


def test_at_any_size_the_buttons_and_keys_are_in_sight_and_the_skills_are_described(notebook):
    notebook.show(live("duel", kit="blade"))
    for width, height in [(960, 650), (650, 650), (530, 650), (360, 740), (740, 360)]:
        notebook.page.set_viewport_size({"width": width, "height": height})
        for name in ("field", "skills", "message", "health", "save", "again", "ghost", "play", "scrub", "help"):
            expect(notebook[name]).to_be_in_viewport(ratio=0.99)
        assert notebook["field"].bounding_box()["height"] >= 180
        expect(notebook["skills"]).to_contain_text("24 damage, pierces blocks", use_inner_text=True)
        notebook.press("?")
        expect(notebook["keys"]).to_be_in_viewport(ratio=0.99)
        expect(notebook["kits"].locator("dl").first).to_contain_text("range 2, wind-up 2, cooldown 8, mana 18")
        notebook.press("Escape")

"""The live widget in a real JupyterLab."""

import json
import os
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

from fogline import envs

CELLS = [
    'from fogline import envs\nenvs.live("duel", "idle", seed=1)',
    'envs.live("skirmish", "rush", player="utility-v0", seed=1, pace=20)',
]
SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
}


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook on a server of this test's own, which listens on loopback and has no settings."""
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "live.ipynb")
    for name, settings in SETTINGS.items():
        (file := tmp_path / f".jupyter/lab/user-settings/{name.replace(':', '/')}.jupyterlab-settings").parent.mkdir(
            parents=True
        )
        file.write_text(json.dumps(settings))
    folders = {f"JUPYTER_{name}_DIR": str(tmp_path / ".jupyter") for name in ("CONFIG", "DATA", "RUNTIME")}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--IdentityProvider.token=test"]
    options += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=", "--LabApp.expose_app_in_browser=True"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with (tmp_path / ".log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", *options]
        server = subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders, stdout=log, stderr=log)
    try:
        while "running at" not in (said := (tmp_path / ".log").read_text()):
            assert server.poll() is None, said
            time.sleep(0.2)
        yield json.loads(next(tmp_path.glob(".jupyter/jpserver-*.json")).read_text())["url"]
    finally:
        server.terminate()
        server.wait()


def place_of(frame, x, y):
    """Of a cell's middle, in the canvas."""
    field = frame.locator("#field")
    size, left, top = (int(field.get_attribute(f"data-{name}")) for name in ("cell", "left", "top"))
    return {"x": left + (x + 0.5) * size, "y": top + (y + 0.5) * size}


@pytest.mark.slow
def test_play_take_back_drag_save_and_restart_beside_another_widget(browser, lab, tmp_path):
    expect.set_options(timeout=120_000)
    context = browser.new_context(viewport={"width": 1300, "height": 950})
    page, complaints, strangers = context.new_page(), [], []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    context.route(
        lambda url: not url.startswith(lab), lambda route: (strangers.append(route.request.url), route.abort())
    )
    page.goto(f"{lab}lab/tree/live.ipynb?token=test")
    expect(page.get_by_text("Python 3 (ipykernel) | Idle")).to_be_visible()
    page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")
    mine, watched = (page.frame_locator(f".jp-OutputArea iframe >> nth={number}") for number in range(2))
    expect(watched.locator("#clock")).to_have_text("0 / 0")
    expect(mine.locator("#clock")).to_have_text("0 / 0")

    # Until it is clicked, the keys are Jupyter's. So it asks for a click, which is no order, and names no key.
    cells = page.locator(".jp-Notebook .jp-Cell")
    expect(mine.locator("#keyless")).to_have_text("Click to play")
    expect(mine.locator("#keyless")).to_be_visible()
    expect(mine.locator("#message")).to_be_empty()
    page.evaluate("jupyterapp.commands.execute('notebook:enter-command-mode')")
    page.keyboard.press("b")
    expect(cells).to_have_count(3)
    for key in "dd":
        page.keyboard.press(key)
    expect(cells).to_have_count(2)
    mine.locator("#keyless").click(position=place_of(mine, 2, 8))
    expect(mine.locator("#message")).to_contain_text("W A S D")
    expect(mine.locator("#keyless")).to_be_hidden()
    expect(watched.locator("#keyless")).to_be_visible()
    # In Jupyter these would insert, delete and convert cells, and hide their output.
    for tick, key in enumerate("ddaawsqe", 1):
        page.keyboard.press(key)
        expect(mine.locator("#clock")).to_have_text(f"{tick} / {tick}")
    for key in "xmbo":
        page.keyboard.press(key)
    for tick in (7, 6):
        page.keyboard.press("Backspace")
        expect(mine.locator("#clock")).to_have_text(f"{tick} / {tick}")
    assert page.locator(".jp-Notebook .jp-CodeCell").count() == cells.count() == 2

    x, y = map(int, mine.locator("#status").inner_text().split(" ·")[0].removeprefix("At ").split(","))
    field = mine.locator("#field")
    field.drag_to(field, source_position=place_of(mine, x, y), target_position=place_of(mine, x + 1, y))
    expect(mine.locator("#status")).to_contain_text(f"At {x + 1}, {y}")
    mine.locator("#health").fill("9")
    page.keyboard.press("Enter")
    expect(mine.locator("#clock")).to_have_text("8 / 8")
    mine.get_by_role("button", name="Save replay").click()
    expect(mine.locator("#message")).to_contain_text("duel-v0-001.fogreplay")
    replay = envs.Replay.load(tmp_path / "replays/duel-v0-001.fogreplay")
    assert replay.verify()
    assert (replay.ticks, replay.players, replay.truth.units.health[-1, 0]) == (8, ("you", "idle-v0"), 9)
    assert replay.truth.units.x[2, 0] == replay.truth.units.x[0, 0] + 2

    expect(watched.locator("#clock")).to_have_text("0 / 0")
    watched.get_by_role("button", name="Play", exact=True).click()
    expect(watched.locator("#verdict")).to_be_visible()
    expect(mine.locator("#clock")).to_have_text("8 / 8")
    expect(mine.locator("#keyless")).to_be_visible()
    mine.get_by_role("button", name="Play the ghost").click()
    expect(mine.locator("#scoreboard")).to_contain_text("ghost")
    expect(mine.locator("#keyless")).to_be_hidden()
    page.keyboard.press("e")
    expect(mine.locator("#clock")).to_have_text("1 / 1")

    page.set_viewport_size({"width": 960, "height": 650})
    page.locator(".jp-OutputArea iframe").first.evaluate("frame => frame.scrollIntoView({ block: 'center' })")
    for name in ("field", "skills", "save", "again", "ghost", "play", "help"):
        expect(mine.locator(f"#{name}")).to_be_in_viewport(ratio=0.99)

    assert (complaints, strangers) == ([], [])
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    for frame in (mine, watched):
        expect(frame.locator("#notice")).to_contain_text("Run the cell again")
        expect(frame.locator("#notice")).to_be_visible()
        expect(frame.locator("#save")).to_be_disabled()
    expect.set_options(timeout=None)
    context.close()

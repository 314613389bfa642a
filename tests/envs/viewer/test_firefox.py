"""The viewer in the system's Firefox. Playwright drives only its own build, so this speaks WebDriver BiDi."""

import json
import shutil
import subprocess
from itertools import count

import pytest
from websocket import create_connection

from fogline import envs

SMOKE = """(async () => {
    const byId = (id) => document.getElementById(id);
    const until = async (test) => { while (!test()) await new Promise((done) => setTimeout(done, 50)); };
    const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await until(() => !byId("notice").textContent.startsWith("Loading") || byId("notice").hidden);
    press(" ");
    await until(() => byId("scrub").value > 2 || !byId("notice").hidden);
    for (const key of [" ", "1", "u", "d"]) press(key);
    const reasons = byId("inspector").textContent;
    press("End");
    const { width, height } = byId("field");
    const { data } = byId("field").getContext("2d").getImageData(0, 0, width, height);
    const colours = new Set(new Uint32Array(data.buffer));
    return JSON.stringify([byId("clock").textContent, byId("banner").textContent, reasons, colours.size]);
})()"""


@pytest.mark.slow
def test_it_plays_draws_and_explains_with_no_error(tmp_path):
    if (program := shutil.which("firefox-esr") or shutil.which("firefox")) is None:
        pytest.fail("this needs Firefox on the PATH (on Debian: apt install firefox-esr)")
    replay = envs.record("goap-v0", "utility-v0", scenario="skirmish", seed=1)
    page, numbers, logged = replay.save(tmp_path / "match.html"), count(1), []
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\n')  # It would call home.
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={"HOME": str(tmp_path)}) as firefox:
        try:
            address = next(line.split()[-1] for line in firefox.stderr if "BiDi listening" in line)
            socket = create_connection(f"{address}/session", timeout=120, suppress_origin=True)

            def call(method, **params):
                socket.send(json.dumps({"id": next(numbers), "method": method, "params": params}))
                while "id" not in (answer := json.loads(socket.recv())):
                    logged.append(answer["params"]["text"])
                return answer["result"]

            call("session.new", capabilities={})
            call("session.subscribe", events=["log.entryAdded"])
            context = call("browsingContext.create", type="tab")["context"]
            call("browsingContext.navigate", context=context, url=page.as_uri(), wait="complete")
            told = call("script.evaluate", expression=SMOKE, target={"context": context}, awaitPromise=True)
            socket.close()
        finally:
            firefox.terminate()
    assert logged == []
    clock, banner, reasons, colours = json.loads(told["result"]["value"])
    assert (clock, banner) == (f"{replay.ticks} / {replay.ticks}", ("red wins", "blue wins")[replay.winner])
    assert "red_0" in reasons
    assert colours > 500

import multiprocessing
import os
import signal
import time

import pytest
from staging import Fight, seated

from fogline import envs
from fogline.baselines.phantom import ActionOracle, OracleRecorder, recording

TRIPLE = ("run", "face", "cast:slam")


def perform(fight):
    for text in ["run E", "run E", "face E", "slam", "idle", "idle", "jab"]:
        fight.play(text)


def test_it_adds_one_for_each_triple_and_a_wind_up_is_no_action():
    fight, recorder = Fight("1..2"), OracleRecorder(ActionOracle())
    recorder.attach(fight.arena)
    perform(fight)
    recorder.close()
    fight.play("face N")
    assert dict(recorder.oracle.commonest()) == {TRIPLE: 1, ("face", "cast:slam", "cast:jab"): 1}


def test_no_triple_runs_across_two_games():
    fight, recorder = Fight("1....2", max_cycles=2, autoreset=True), OracleRecorder(ActionOracle())
    recorder.attach(fight.arena)
    for text in ["face N", "idle"] * 3:
        fight.play(text)
    assert len(recorder.oracle) == 0


def test_replays_teach_what_the_live_match_does():
    arena = envs.Arena("control", 2, max_cycles=50, threads=1)
    live, later = OracleRecorder(ActionOracle()), OracleRecorder(ActionOracle())
    live.attach(arena, team=1)
    recorders = [envs.Recorder(arena, world) for world in range(2)]
    seating = seated(arena, "rush")
    arena.reset(seed=0)
    for _ in range(100):
        arena.step(seating.act())
    later.learn([replay for recorder in recorders for replay in recorder.replays], "blue")
    assert live.recorded > 50
    assert live.oracle.commonest() == later.oracle.commonest()


def record_for_ever(path, ready):
    fight = Fight("1..2")
    with recording(path) as recorder:
        recorder.attach(fight.arena)
        perform(fight)
        os.write(ready, b".")
        time.sleep(600)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_it_saves_on_ctrl_c_and_on_sigterm(tmp_path):
    def child(tell):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        record_for_ever(tmp_path / "o.json", tell)

    for count, number in enumerate([signal.SIGINT, signal.SIGTERM], start=1):
        hear, tell = os.pipe()
        process = multiprocessing.get_context("fork").Process(target=child, args=(tell,), daemon=True)
        process.start()
        os.close(tell)
        assert os.read(hear, 1)
        os.close(hear)
        os.kill(process.pid, number)
        process.join()
        assert process.exitcode != 0
        assert ActionOracle.load(tmp_path / "o.json").weight(*TRIPLE) == count

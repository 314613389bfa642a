"""Fogline as users install it: outside the checkout, from a wheel and from a git URL."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = ("envs", "baselines", "agents", "training", "cli")
SCRIPTED = ("idle", "random", "rush", "utility", "goap", "phantom", "oracle")


def run(*command, cwd, **environment):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "build", "--wheel", cwd=source)
    return next(source.glob("dist/*.whl"))


def test_the_wheel_holds_every_source_and_data_file(wheel):
    files = [path for name in PACKAGES for path in (ROOT / name).rglob("*") if "__pycache__" not in path.parts]
    expected = {f"fogline/{path.relative_to(ROOT).as_posix()}" for path in files if path.is_file()}
    assert {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("fogline/")} == expected


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_plays_with_the_core_alone_and_trains_with_the_extra(origin, wheel, tmp_path):
    url = wheel.as_uri() if origin == "wheel" else ROOT.as_uri().replace("file://", "git+file://localhost")
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    python, fogline = tmp_path / "venv/bin/python", tmp_path / "venv/bin/fogline"
    install = (python, "-m", "pip", "install", "--no-compile", "-c", ROOT / "constraints.txt")
    no_compiler = {"PATH": str(python.parent), "CC": "false"}

    run(*install, f"fogline @ {url}", cwd=tmp_path)
    for policy in SCRIPTED:
        run(
            fogline,
            "watch",
            policy,
            "rush",
            "--scenario",
            "raid",
            "--out",
            f"{policy}.html",
            cwd=tmp_path,
            **no_compiler,
        )
        assert (tmp_path / f"{policy}.html").stat().st_size > 10_000
    refusal = subprocess.run([fogline, "train", "duel", "--steps", "1"], cwd=tmp_path, capture_output=True, text=True)
    assert (refusal.returncode, "[train]" in refusal.stderr) == (2, True)

    run(*install, f"fogline[train] @ {url}", cwd=tmp_path)
    for algo in ("ppo", "sb3"):
        run(fogline, "train", "duel", "--algo", algo, "--steps", "20000", "--out", algo, cwd=tmp_path)
        run(fogline, "eval", algo, "random", "--games", "20", cwd=tmp_path)
    for scenario in ("duel", "skirmish", "control", "raid"):
        run(fogline, "eval", "champion", "random", "--scenario", scenario, "--games", "8", cwd=tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("home_is_writable", [True, False])
def test_a_read_only_install_compiles_and_says_so(wheel, tmp_path, home_is_writable):
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    # A file where a folder is needed stops even root, whom permissions don't.
    (tmp_path / "site/fogline/envs/numba_backend/__pycache__").touch()
    (tmp_path / "home").mkdir() if home_is_writable else (tmp_path / "home").touch()
    home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home/cache")}
    code = "from fogline import envs; a = envs.Arena(); a.reset(); a.step([[0, 0]]); print(envs.__file__, a.backend)"
    first = run(sys.executable, "-c", code, cwd=tmp_path, PYTHONPATH="site", **home)
    assert first.stdout.split() == [str(tmp_path / "site/fogline/envs/__init__.py"), "numba"]
    assert "compiling" in first.stderr
    if home_is_writable:
        assert "compiling" not in run(sys.executable, "-c", code, cwd=tmp_path, PYTHONPATH="site", **home).stderr

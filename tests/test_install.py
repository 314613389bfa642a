"""Fogline as users install it: outside the checkout, from a wheel and from a git URL."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent
PACKAGES = ("envs", "baselines", "agents", "training", "cli")
SCRIPTED = ("idle", "random", "rush", "utility", "goap", "phantom", "oracle")
MOD = """from fogline import envs


class Decay(envs.Mod):
    def tick(self, world):
        world.units.health[world.units.health > 1] -= 1
"""


def run(*command, cwd, status=0, **environment):
    # PYTHONPATH could stand in for what was installed, and git's variables could point at the checkout. And with
    # PYTHONDONTWRITEBYTECODE, every command would parse the source of torch and pandas anew.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GIT_"))}
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, env=inherited | environment)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def copy_source(source):
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    return source


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = copy_source(tmp_path_factory.mktemp("source"))
    run(sys.executable, "-m", "build", "--wheel", cwd=source)
    return next(source.glob("dist/*.whl"))


def test_the_wheel_holds_every_source_and_data_file(wheel):
    files = [path for name in PACKAGES for path in (ROOT / name).rglob("*") if "__pycache__" not in path.parts]
    expected = {f"fogline/{path.relative_to(ROOT).as_posix()}" for path in files if path.is_file()}
    assert {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("fogline/")} == expected


def test_make_sets_up_from_wheels_alone_so_it_needs_no_compiler(tmp_path):
    commands = run("make", "--dry-run", "verify", "demo", "notebooks", f"VENV={tmp_path}", cwd=ROOT).stdout.splitlines()
    installs = [command for command in commands if "pip install" in command]
    assert any("--no-deps supersuit" in command for command in installs)
    assert [command for command in installs if "--only-binary :all:" not in command] == []


def test_nothing_requires_tinyscaler_which_has_no_wheel_for_python_3_13_or_linux_on_arm():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [project["optional-dependencies"][extra] for extra in ("train", "ray", "dev")]
    waiting, needed = [line for lines in (project["dependencies"], *extras) for line in lines], set()
    while waiting:
        wanted = Requirement(waiting.pop())
        if wanted.name not in needed and (not wanted.marker or wanted.marker.evaluate({"extra": ""})):
            needed.add(wanted.name)
            waiting += metadata.requires(wanted.name) or []
    assert "llvmlite" in needed  # So requirements of requirements were followed.
    assert "tinyscaler" not in needed


@pytest.mark.slow
def test_an_install_from_a_git_url_is_the_wheel_byte_for_byte(wheel, tmp_path):
    """So what the next test shows of the wheel holds for it too, without a second torch and a second compiling."""
    source = copy_source(tmp_path / "source")
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for command in (("init",), ("add", "."), (*author, "commit", "--message", "All")):
        run("git", *command, cwd=source)
    url = source.as_uri().replace("file://", "git+file://localhost")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", "site", f"fogline @ {url}", cwd=tmp_path)
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if not name.endswith(".dist-info/RECORD")]
        assert [name for name in names if (tmp_path / "site" / name).read_bytes() != archive.read(name)] == []
    assert (tmp_path / "site/bin/fogline").exists()


@pytest.mark.slow
def test_an_install_plays_with_the_core_alone_and_trains_with_the_extra(wheel, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    scripts = tmp_path / "venv/bin"

    def install(name):
        options = ("--no-compile", "--only-binary", ":all:", "-c", ROOT / "constraints.txt")
        run(scripts / "python", "-m", "pip", "install", *options, f"{name} @ {wheel.as_uri()}", cwd=tmp_path)

    def fogline(arguments, status=0):
        """With no compiler in reach."""
        return run(scripts / "fogline", *arguments.split(), cwd=tmp_path, status=status, PATH=str(scripts), CC="false")

    install("fogline")
    for policy in SCRIPTED:
        fogline(f"watch {policy} rush --scenario raid --out {policy}.html")
        assert (tmp_path / f"{policy}.html").stat().st_size > 10_000
    assert "[train]" in fogline("train duel --steps 1", status=2).stderr

    install("fogline[train]")
    for algo in ("ppo", "sb3"):
        fogline(f"train duel --algo {algo} --steps 20000 --out {algo}")
        fogline(f"eval {algo} random --games 20")
    for scenario in ("duel", "skirmish", "control", "raid"):
        fogline(f"eval champion random --scenario {scenario} --games 8")

    (tmp_path / "mine.py").write_text(MOD)
    (tmp_path / "mine.toml").write_text('extends = "skirmish"\nmods = ["Decay"]\n')
    fogline("train mine.toml --mod mine:Decay --steps 20000 --out modded")
    fogline("watch modded goap --mod mine:Decay --out modded.html")
    assert (tmp_path / "modded.html").stat().st_size > 10_000
    assert "in mine (mod Decay)" in fogline("eval modded goap --mod mine:Decay --games 8").stdout
    assert "Decay" in fogline("eval modded goap", status=2).stderr  # The run needs its mod.
    shutil.rmtree(scripts.parent)  # Gigabytes, which pytest would keep for three runs.


@pytest.mark.slow
@pytest.mark.parametrize("home_is_writable", [True, False])
def test_a_read_only_install_compiles_and_says_so(wheel, tmp_path, home_is_writable):
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    # A file where a folder is needed stops even root, whom permissions don't.
    (tmp_path / "site/fogline/envs/engine/numba/__pycache__").touch()
    (tmp_path / "home").mkdir() if home_is_writable else (tmp_path / "home").touch()
    home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home/cache")}
    code = "from fogline import envs; a = envs.Arena(); a.reset(); a.step([[0, 0]]); print(envs.__file__, a.backend)"
    first = run(sys.executable, "-c", code, cwd=tmp_path, PYTHONPATH="site", **home)
    assert first.stdout.split() == [str(tmp_path / "site/fogline/envs/__init__.py"), "numba"]
    assert "compiling" in first.stderr
    if home_is_writable:
        assert "compiling" not in run(sys.executable, "-c", code, cwd=tmp_path, PYTHONPATH="site", **home).stderr


def test_the_readme_warns_of_the_size_of_torch_and_gives_the_cpu_build():
    first_screen = (ROOT / "README.md").read_text(encoding="utf-8").partition("```python")[0]
    assert "3 GB" in first_screen
    assert "(docs/installing.md)" in first_screen
    command = "-c constraints.txt torch --index-url https://download.pytorch.org/whl/cpu"
    assert command in (ROOT / "docs/installing.md").read_text(encoding="utf-8")

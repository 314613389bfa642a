"""Every public name is in the API reference, with a docstring that names its arguments."""

import importlib
import inspect
import re

import pytest
from doc_samples import ROOT

PACKAGES = sorted(
    ".".join(["fogline", *path.parent.relative_to(ROOT).parts])
    for folder in ("envs", "baselines", "agents", "training")
    for path in (ROOT / folder).rglob("__init__.py")
    if "__all__" in path.read_text(encoding="utf-8") and path.parent.name != "benchmarl"  # which needs BenchMARL
)


def exported(package):
    module = importlib.import_module(package)
    return {f"{package}.{name}": getattr(module, name) for name in module.__all__}


def with_members(name, value):
    """A function; or a class, and the public methods and properties that Fogline gave it."""
    if inspect.isroutine(value) or inspect.isclass(value):
        yield name, value
    for kind in value.__mro__ if inspect.isclass(value) else ():
        for member in vars(kind) if kind.__module__.startswith("fogline") else ():
            found = getattr(value, member, None)
            is_code = inspect.isroutine(found) or inspect.isdatadescriptor(found) or hasattr(found, "attrname")
            if is_code and not member.startswith(("_", "model_")) and not inspect.ismemberdescriptor(found):
                yield f"{name}.{member}", found


def unexplained(value):
    text = (vars(value).get("__doc__") if inspect.isclass(value) else inspect.getdoc(value)) or ""
    if not text or re.match(r"\w+\(.*\)$", text):  # A dataclass without one gets its signature.
        return ["no docstring"]
    if inspect.isclass(
        value
    ):  # Those of a dataclass or a model are its attributes, which have docstrings of their own.
        value = vars(value).get("__init__")
        if not inspect.isfunction(value) or not value.__code__.co_filename.startswith(str(ROOT)):
            return []
        text += value.__doc__ or ""
    arguments = inspect.signature(value).parameters if inspect.isroutine(value) and callable(value) else ()
    return [name for name in arguments if name not in ("self", "cls") and name[0] != "_" and name not in text]


@pytest.mark.parametrize("package", PACKAGES)
def test_each_has_a_docstring_with_its_arguments(package):
    members = [member for item in exported(package).items() for member in with_members(*item)]
    assert {name: lacking for name, value in members if (lacking := unexplained(value))} == {}


@pytest.mark.parametrize("package", PACKAGES)
def test_each_is_in_the_reference(package):
    text = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/reference/*.md"))
    listed = set(re.findall(r"^::: ([\w.]+)", text, re.MULTILINE))
    everywhere = {name: value for each in PACKAGES for name, value in exported(each).items()}
    shown = [value for name, value in everywhere.items() if name in listed or name.rpartition(".")[0] in listed]
    assert [name for name, value in exported(package).items() if not any(value is each for each in shown)] == []

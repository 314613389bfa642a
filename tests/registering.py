"""Policies that are installed for the length of one test."""

from importlib.metadata import EntryPoint

from fogline.envs.policies.registry import installed


def register(monkeypatch, name, factory="fogline.baselines.simple:Idle"):
    monkeypatch.setitem(installed(), name, EntryPoint(name, factory, "fogline.policies"))

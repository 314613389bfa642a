from registering import register

from fogline import envs


def test_a_bare_name_is_the_newest_version():
    assert [envs.policy_name(name) for name in ("rush", "rush-v0", "utility:easy")] == [
        *("rush-v0", "rush-v0", "utility-v1:easy-v1")
    ]
    assert {"idle", "random", "rush"} <= set(envs.policy_names())


def test_a_new_version_takes_the_bare_name_and_the_old_one_keeps_its_own(monkeypatch):
    old = type(envs.make_policy("rush"))
    register(monkeypatch, "rush-v2", "fogline.baselines.simple:Random")
    register(monkeypatch, "rush-v10", "fogline.baselines.simple:Idle")
    assert [envs.policy_name(name) for name in ("Rush", "rush-v0", "rush-v2")] == ["rush-v10", "rush-v0", "rush-v2"]
    assert type(envs.make_policy("rush")) is type(envs.make_policy("idle"))
    assert type(envs.make_policy("rush-v0")) is old
    assert envs.policy_names().count("rush") == 1
    monkeypatch.undo()
    assert envs.policy_name("rush") == "rush-v0"

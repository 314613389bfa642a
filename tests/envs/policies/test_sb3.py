import pickle

from fogline import envs


def test_a_model_plays_as_in_its_own_environment_with_normalisation_and_memory():
    from sb3_contrib import RecurrentPPO
    from stable_baselines3.common.vec_env import VecNormalize

    from fogline.training import sb3_vec_env

    vec = VecNormalize(sb3_vec_env("skirmish", 3, "idle", team=0, max_cycles=5, threads=1))
    shape = {"lstm_hidden_size": 8, "n_lstm_layers": 2, "net_arch": []}
    model = RecurrentPPO("MlpLstmPolicy", vec, n_steps=4, batch_size=36, n_epochs=1, policy_kwargs=shape, seed=0)
    model.learn(36)
    for weight in model.policy.lstm_actor.parameters():
        weight.data *= 5  # So that what it remembers decides.
    vec.training = False
    policy, state = pickle.loads(pickle.dumps(envs.as_policy(model))), vec.venv.arena.teams[0].world_state
    observations, lstm, starts, chosen = vec.reset(), None, None, set()
    for _ in range(12):
        actions, lstm = model.predict(observations, lstm, starts, deterministic=True)
        assert policy.act(state).ravel().tolist() == actions.tolist()
        observations, _, starts, _ = vec.step(actions)
        chosen |= set(actions.tolist())
    assert len(chosen) > 3

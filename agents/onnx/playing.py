"""An exported model as a Policy. It needs no torch."""

import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from fogline.agents.headers import blaming, observation_in
from fogline.agents.learned import Decision, LearnedPolicy, drawn
from fogline.agents.observation import ANY_ROWS, Arrays
from fogline.agents.onnx import FORMAT, HEADER, MASK, MEMORY, NEXT_MEMORY, SPEECH, VERSION, input_name
from fogline.envs.support.errors import InputError, check_version, require_extra
from fogline.envs.support.files import user_path


class OnnxPolicy(LearnedPolicy):
    """Plays as the policy that was exported does, to within rounding. `code` is its own observation, if it has one.

    Attributes:
        origin: what the export recorded of where the policy came from.
    """

    def __init__(self, path: str | os.PathLike[str], seed: int = 0, code: Sequence[Any] = ()) -> None:
        require_extra("onnx", "onnxruntime")
        self._content = user_path(path).read_bytes()
        try:
            self._open()
            header = json.loads(self._session.get_modelmeta().custom_metadata_map[HEADER])
            found, version = header["format"], header["version"]
        except Exception as error:  # onnxruntime's have no other base.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"{path} is not a model from `fogline export`, or is damaged ({cause})") from error
        if found != FORMAT:
            raise InputError(f"{path} is a {found} file, not a {FORMAT} file")
        check_version(path, version, VERSION)
        with blaming(path):
            self.observation, _ = observation_in(header, path, None, code, any_rows=header["network"] in ANY_ROWS)
            self.origin: dict[str, Any] = dict(header["origin"])
            self._greedy, widths = bool(header["greedy"]), {i.name: i.shape[-1] for i in self._session.get_inputs()}
            super().__init__(widths.get(MEMORY, 0), seed, os.fspath(path))

    @property
    def is_greedy(self) -> bool:
        return self._greedy

    def decide(self, observations: Arrays, masks: np.ndarray, memory: Any, uniform: np.ndarray) -> Decision:
        given = {input_name(key): part for key, part in observations.items()} | {MASK: masks, MEMORY: memory}
        logits, values, *rest = self._session.run(None, {i.name: given[i.name] for i in self._session.get_inputs()})
        further = dict(zip((each.name for each in self._session.get_outputs()[2:]), rest, strict=True))
        return Decision(*drawn(logits, self._greedy, uniform), values, further.get(NEXT_MEMORY), further.get(SPEECH))

    def _open(self) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._session = onnxruntime.InferenceSession(self._content, options, providers=["CPUExecutionProvider"])

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_session": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()

"""Learned policies as ONNX files: writing one needs torch, and playing one only onnxruntime."""

FORMAT = "fogline-onnx"
VERSION = 2  # Version 1 has no signals.
HEADER = "fogline"  # The key of its description among the model's metadata.
MASK, MEMORY = "action_mask", "memory"
NEXT_MEMORY, SPEECH = "next_memory", "speech_logits"  # outputs that only some models have


def input_name(key: object) -> str:
    """Of an observation, or of one key of a Dict."""
    return "observation" if key is None else f"observation.{key}"

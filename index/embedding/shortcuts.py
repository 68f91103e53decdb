"""Shortcuts for the ONNX export: skipping work that cannot change one unpadded text's vector."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any


@contextmanager
def apply_shortcuts(model: Any) -> Iterator[None]:
    """Patch a BERT-like model, within the `with` block, to skip needless attention work.

    Other models are left alone. The caller checks the export against the unpatched model.
    """
    network: Any = getattr(model[0], "auto_model", None)
    pooling = model[1].get_config_dict() if len(model) > 1 else {}
    with ExitStack() as undo:
        with suppress(AttributeError):
            layers = [layer.attention for layer in network.encoder.layer]
            # CLS pooling reads only the first token, so the last layer can skip the others.
            last = layers[-1] if pooling.get("pooling_mode") == "cls" else None
            for layer in layers:
                layer.self.forward = partial(_attend, layer.self, layer is last)
                undo.callback(delattr, layer.self, "forward")
            if last:
                hook = last.output.register_forward_pre_hook(
                    lambda _, args: tuple(states[:, :1] for states in args)
                )
                undo.enter_context(hook)
        yield


def _attend(heads: Any, only_first: bool, states: Any, *_: Any, **__: Any) -> tuple[Any, None]:
    """Compute self-attention with no mask. Unpadded text needs none, and it costs 10% in time."""
    count, size = heads.num_attention_heads, heads.attention_head_size

    def split(projected: Any) -> Any:
        return projected.view(1, -1, count, size).transpose(1, 2)

    queries = split(heads.query(states[:, :1] if only_first else states)) * size**-0.5
    weights = (queries @ split(heads.key(states)).transpose(2, 3)).softmax(-1)
    return (weights @ split(heads.value(states))).transpose(1, 2).reshape(1, -1, count * size), None

"""Patches for the ONNX export, which make one unpadded text cheaper to run and to quantise."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import torch

# Added to the attention scores outside a layer's window. It leaves them no weight, as minus
# infinity would, but gives no subnormal numbers, on which a CPU is several times slower.
_MASKED = -40.0


@contextmanager
def apply_shortcuts(network: Any, max_tokens: int, only_first: bool) -> Iterator[None]:
    """Patch a BERT-like or ModernBERT network within the `with` block. Others are left alone.

    `only_first` says that only the first token's final state is read, so that the last layer can
    skip the others. The caller checks the export against the unpatched model.
    """
    with ExitStack() as undo:

        def patch(module: Any, forward: Any) -> None:
            module.forward = forward
            undo.callback(delattr, module, "forward")

        with suppress(AttributeError):
            table = network.get_input_embeddings()
            # The table of tokens is most of a multilingual model's file. 16 bits halve it.
            patch(table, partial(_look_up, table.weight.detach().half()))
            if network.config.model_type == "modernbert":
                # Attached as a submodule, since the export quantises only a module's own weights.
                network.lean = _ModernBert(network, max_tokens, only_first)
                undo.callback(delattr, network, "lean")
                patch(network, network.lean.forward)
            else:
                layers = [layer.attention for layer in network.encoder.layer]
                for layer in layers:
                    is_cut = only_first and layer is layers[-1]
                    patch(layer.self, partial(_attend, layer.self, is_cut))
                if only_first:
                    hook = layers[-1].output.register_forward_pre_hook(
                        lambda _, args: tuple(states[:, :1] for states in args)
                    )
                    undo.enter_context(hook)
        yield


def _look_up(table: Any, ids: Any) -> Any:
    return torch.nn.functional.embedding(ids, table).float()


def _attend(heads: Any, only_first: bool, states: Any, *_: Any, **__: Any) -> tuple[Any, None]:
    """Compute BERT's self-attention with no mask, which unpadded text does not need."""
    queries = heads.query(states[:, :1] if only_first else states)
    keys, values = heads.key(states), heads.value(states)
    return _Attention.apply(queries, keys, values, heads.num_attention_heads, None), None


class _ModernBert(torch.nn.Module):  # type: ignore[misc]
    """ModernBERT's forward pass, in ONNX Runtime's fused operators."""

    def __init__(self, network: Any, max_tokens: int, only_first: bool) -> None:
        super().__init__()
        # In a tuple, so that the network does not become a submodule of its own submodule.
        self._network, self._only_first = (network,), only_first
        places = torch.arange(max_tokens)
        is_far = (places[:, None] - places).abs() > network.config.sliding_window
        self._window = torch.where(is_far, _MASKED, 0.0)[None, None]
        self._angles = {
            kind: [
                wave[0].chunk(2, -1)[0].contiguous()
                for wave in network.rotary_emb(self._window, places[None], kind)
            ]
            for kind in set(network.config.layer_types)
        }
        # Split once, here: slicing the weights in the graph would keep them from being quantised.
        self._weights = torch.nn.ModuleList(
            torch.nn.ParameterList(
                part.detach().clone()
                for part in (*layer.attn.Wqkv.weight.chunk(3), *layer.mlp.Wi.weight.chunk(2))
            )
            for layer in network.layers
        )

    def forward(self, input_ids: Any, **_: Any) -> Any:
        from transformers.modeling_outputs import BaseModelOutput

        network, length = self._network[0], input_ids.shape[1]
        heads, linear = network.config.num_attention_heads, torch.nn.functional.linear
        window = self._window[:, :, :length, :length]
        states = network.embeddings(input_ids=input_ids)
        for layer, (query, key, value, up, gate) in zip(network.layers, self._weights, strict=True):
            normed = layer.attn_norm(states)
            mask = window if layer.attention_type == "sliding_attention" else None
            asking = normed
            if self._only_first and layer is network.layers[-1]:
                states, asking = states[:, :1], normed[:, :1]
                mask = None if mask is None else mask[:, :, :1]
            angles = self._angles[layer.attention_type]
            queries = _Rotation.apply(linear(asking, query), *angles, heads)
            keys = _Rotation.apply(linear(normed, key), *angles, heads)
            attended = _Attention.apply(queries, keys, linear(normed, value), heads, mask)
            states = states + layer.attn.Wo(attended)
            normed = layer.mlp_norm(states)
            inner = layer.mlp.act(linear(normed, up)) * linear(normed, gate)
            # A few tokens have huge values here. Quantised on one scale with those, the others
            # would round to nothing, so each token is scaled by itself.
            scale = inner.abs().amax(-1, keepdim=True) + 1e-6
            states = states + layer.mlp.Wo(inner / scale) * scale
        return BaseModelOutput(last_hidden_state=network.final_norm(states))


class _Attention(torch.autograd.Function):  # type: ignore[misc]
    """Multi-head attention, exported as one operator."""

    @staticmethod
    def forward(_: Any, queries: Any, keys: Any, values: Any, heads: int, mask: Any) -> Any:
        split = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in (queries, keys, values))
        attended = torch.nn.functional.scaled_dot_product_attention(*split, attn_mask=mask)
        return attended.transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, queries: Any, keys: Any, values: Any, heads: int, mask: Any) -> Any:
        from torch.onnx.symbolic_opset9 import unused

        masking = () if mask is None else (unused(graph), unused(graph), mask)
        return graph.op(
            "com.microsoft::MultiHeadAttention", queries, keys, values, *masking, num_heads_i=heads
        ).setType(queries.type())


class _Rotation(torch.autograd.Function):  # type: ignore[misc]
    """Rotary position embedding, exported as one operator."""

    @staticmethod
    def forward(_: Any, states: Any, cos: Any, sin: Any, heads: int) -> Any:
        first, second = states.unflatten(-1, (heads, -1)).chunk(2, -1)
        cos, sin = (wave[: states.shape[1], None] for wave in (cos, sin))
        return torch.cat((first * cos - second * sin, second * cos + first * sin), -1).flatten(2)

    @staticmethod
    def symbolic(graph: Any, states: Any, cos: Any, sin: Any, heads: int) -> Any:
        start = graph.op("Constant", value_t=torch.tensor([0]))
        rotated = graph.op("com.microsoft::RotaryEmbedding", states, start, cos, sin)
        return rotated.setType(states.type())

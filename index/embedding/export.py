"""Preparing a model, once: `python -m index.embedding.export ROLE NAME FOLDER`.

It runs in a separate process, so that the one that syncs or answers need not import PyTorch.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import CrossEncoder, SentenceTransformer

from index.embedding.cross_encoder import OnnxCrossEncoder
from index.embedding.engines import OnnxEngine
from index.embedding.prepared import ModelCard, PreparedModel, has_vnni
from index.embedding.probes import EVERYDAY_QUESTIONS, PROBES, UNRELATED_QUESTIONS
from index.embedding.quick_tokenizer import PIECES_FILE, encode_quickly, write_pieces
from index.embedding.shortcuts import apply_shortcuts

# An export is used only if its vectors for the probes are this close to the model's own.
_MIN_COSINE = 0.98
# And a cross-encoder's only if its logits, which span about 20, differ by less than this.
_MAX_LOGIT_ERROR = 1.0
# The cap on a model's input, even if it reads more: a longer chunk gives a less specific vector,
# and takes up too much of a prompt.
_MAX_TOKENS = 512


class _PooledModel(torch.nn.Module):  # type: ignore[misc]
    """The model and its pooling as one module, which takes the token ids of one unpadded text."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any) -> Any:
        features = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        return self.model(features)["sentence_embedding"]


class _PairModel(torch.nn.Module):  # type: ignore[misc]
    """A cross-encoder that gives its logit, and each token's state in its middle layer."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Any, types: Any) -> Any:
        given = _type_inputs(self.network, types)
        result = self.network(input_ids=ids, output_hidden_states=True, **given)
        return result.logits, result.hidden_states[len(result.hidden_states) // 2]


class _EntailmentModel(torch.nn.Module):  # type: ignore[misc]
    """A classifier of sentence pairs that gives the log-odds of entailment."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network
        labels = {label.lower(): n for n, label in network.config.id2label.items()}
        if "entailment" not in labels:
            raise ValueError("it has no label called entailment")
        self.entailment = labels.pop("entailment")
        self.others = list(labels.values())

    def forward(self, ids: Any, types: Any) -> Any:
        given = _type_inputs(self.network, types)
        logits = self.network(input_ids=ids, **given).logits
        return logits[:, [self.entailment]] - logits[:, self.others].logsumexp(1, keepdim=True)


def _type_inputs(network: Any, types: Any) -> dict[str, Any]:
    """Return the token types as an argument, for a network that tells a pair's texts apart so."""
    return {"token_type_ids": types} if getattr(network.config, "type_vocab_size", 0) > 1 else {}


@dataclass(frozen=True)
class _Export:
    """A module to export, with an example of its inputs and the test that its export must pass."""

    module: Any
    inputs: dict[str, Any]
    outputs: list[str]
    is_faithful: Callable[[], bool]

    def write(self, prepared: PreparedModel, shortcuts: AbstractContextManager[None]) -> None:
        """Export with the shortcuts, or else without. If both fail, the model gets no graph."""
        for patches in (shortcuts, nullcontext()):
            try:
                with tempfile.TemporaryDirectory(dir=prepared.folder) as scratch:
                    self._write_best(prepared, patches, Path(scratch))
                return
            except Exception as error:
                print(f"{prepared.name} could not be exported: {error}", file=sys.stderr)
                for file in prepared.folder.glob("model.onnx*"):
                    file.unlink()

    def _write_best(
        self, prepared: PreparedModel, patches: AbstractContextManager[None], scratch: Path
    ) -> None:
        """Save the 8-bit export if it is faithful, else the unquantised one, else raise."""
        unquantised, quantised = scratch / "exact.onnx", scratch / "small.onnx"
        with torch.no_grad(), patches:
            torch.onnx.export(
                self.module.eval(),
                tuple(self.inputs.values()),
                str(unquantised),
                input_names=list(self.inputs),
                output_names=self.outputs,
                dynamic_axes={name: {1: "length"} for name in self.inputs},
                opset_version=17,
                dynamo=False,
            )
        quantize_dynamic(
            unquantised,
            quantised,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            # Without VNNI, products of full 8-bit values overflow.
            reduce_range=not has_vnni(),
            weight_type=QuantType.QInt8,
            use_external_data_format=True,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
        for candidate in (quantised, unquantised):
            graph = onnx.load(candidate)
            weights = prepared.graph.with_suffix(".onnx.data")
            weights.unlink(missing_ok=True)
            # Weights in a separate file are memory-mapped, which is quicker and saves memory.
            onnx.save(
                graph,
                prepared.graph,
                save_as_external_data=True,
                location=weights.name,
                convert_attribute=True,
            )
            if self.is_faithful():
                return
        raise ValueError("its results differ from the model's")


def prepare_embedder(name: str, folder: Path) -> None:
    """Write an embedding model's tokenizer, card and ONNX export into `folder`."""
    model = SentenceTransformer(name, device="cpu").float().eval()
    default = model.prompts.get(model.default_prompt_name, "")
    passage_prompts = (model.prompts.get(key) for key in ("document", "passage", "corpus"))
    query_prompt = model.prompts.get("query") or default
    passage_prompt = next(filter(None, passage_prompts), default)

    def encode(texts: tuple[str, ...], prompt: str) -> Any:
        return model.encode(list(texts), prompt=prompt, normalize_embeddings=True, batch_size=1)

    expected = {prompt: encode(PROBES, prompt) for prompt in {query_prompt, passage_prompt}}
    unrelated = np.median(encode(UNRELATED_QUESTIONS, query_prompt) @ expected[passage_prompt].T)
    card = ModelCard(_max_tokens(model), query_prompt, passage_prompt, round(float(unrelated), 2))
    prepared = _save(name, folder, model.tokenizer, card)
    for language, questions in EVERYDAY_QUESTIONS.items():
        np.save(prepared.everyday_file(language), encode(questions, query_prompt))

    def is_faithful() -> bool:
        engine = OnnxEngine(prepared)
        return all(
            (engine.embed(PROBES, prompt) * vectors).sum(axis=1).min() >= _MIN_COSINE
            for prompt, vectors in expected.items()
        )

    pooling = model[1].get_config_dict() if len(model) > 1 else {}
    network = getattr(model[0], "auto_model", None)
    inputs = {"ids": torch.tensor([prepared.token_ids(PROBES[1])])}
    _Export(_PooledModel(model), inputs, ["vector"], is_faithful).write(
        prepared, apply_shortcuts(network, card.max_tokens, pooling.get("pooling_mode") == "cls")
    )


def prepare_reranker(name: str, folder: Path) -> None:
    """Write a cross-encoder's tokenizer, card and ONNX export into `folder`."""
    model = CrossEncoder(name, device="cpu", activation_fn=torch.nn.Identity()).float().eval()
    prepared = _save(name, folder, model.tokenizer, ModelCard(_max_tokens(model), "", "", 0.0))
    question = "How long are logs kept?"
    expected = model.predict([(question, probe) for probe in PROBES], batch_size=1)

    def is_faithful() -> bool:
        logits = OnnxCrossEncoder(prepared).logits(question, PROBES)
        return bool(np.abs(expected - logits).max() < _MAX_LOGIT_ERROR)

    pair = prepared.tokenizer.encode(question, PROBES[1])
    inputs = {"ids": torch.tensor([pair.ids]), "types": torch.tensor([pair.type_ids])}
    network = model.model
    only_first = getattr(network.config, "classifier_pooling", "cls") == "cls"
    _Export(_PairModel(network), inputs, ["logit", "states"], is_faithful).write(
        prepared, apply_shortcuts(network.base_model, prepared.card.max_tokens, only_first)
    )


def prepare_entailment(name: str, folder: Path) -> None:
    """Write an entailment model's tokenizer, card and ONNX export into `folder`."""
    model = CrossEncoder(name, device="cpu").float().eval()
    prepared = _save(name, folder, model.tokenizer, ModelCard(_max_tokens(model), "", "", 0.0))
    module, premise = _EntailmentModel(model.model), "How long are logs kept?"
    hypotheses = (
        "로그 보관 기간이 얼마예요?",
        "How long are backups kept?",
        *UNRELATED_QUESTIONS[:4],
    )

    def inputs(hypothesis: str) -> dict[str, Any]:
        pair = prepared.tokenizer.encode(premise, hypothesis)
        return {"ids": torch.tensor([pair.ids]), "types": torch.tensor([pair.type_ids])}

    with torch.no_grad():
        expected = np.array([float(module(**inputs(text))) for text in hypotheses])

    def is_faithful() -> bool:
        logits = OnnxCrossEncoder(prepared).logits(premise, hypotheses)
        return bool(np.abs(expected - logits).max() < _MAX_LOGIT_ERROR)

    _Export(module, inputs(hypotheses[0]), ["logit"], is_faithful).write(prepared, nullcontext())
    if not prepared.graph.exists():
        raise ValueError("it could not be exported to ONNX")


def _max_tokens(model: Any) -> int:
    return int(min(model.max_seq_length or _MAX_TOKENS, _MAX_TOKENS))


def _save(name: str, folder: Path, tokenizer: Any, card: ModelCard) -> PreparedModel:
    getattr(tokenizer, "backend_tokenizer", tokenizer).save(str(folder / "tokenizer.json"))
    card.write(folder)
    prepared = PreparedModel(name, folder)
    # The pieces only save time, so a tokenizer that they do not suit goes without them.
    with suppress(Exception):
        write_pieces(folder)
        expected = [prepared.tokenizer.encode(probe).ids for probe in PROBES]
        quick = [encode_quickly(folder, (probe,)) for probe in PROBES]
        if [tokens and tokens.ids for tokens in quick] == expected:
            return prepared
    (folder / PIECES_FILE).unlink(missing_ok=True)
    return prepared


if __name__ == "__main__":
    role, name, folder = sys.argv[1:]
    preparations = {
        "embedding model": prepare_embedder,
        "reranker": prepare_reranker,
        "entailment model": prepare_entailment,
    }
    preparations[role](name, Path(folder))

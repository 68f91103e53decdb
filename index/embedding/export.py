"""Preparing a sentence-transformers model, once: `python -m index.embedding.export NAME FOLDER`.

It runs in a separate process, so that the one that syncs or answers need not import PyTorch.
"""

import sys
import tempfile
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import SentenceTransformer

from index.embedding.engines import OnnxEngine
from index.embedding.prepared import ModelCard, PreparedModel, has_vnni
from index.embedding.probes import PROBES, UNRELATED_QUESTIONS
from index.embedding.shortcuts import apply_shortcuts

# An export is used only if its vectors for the probes are this close to the model's own.
_MIN_COSINE = 0.98


class _PooledModel(torch.nn.Module):  # type: ignore[misc]
    """The model and its pooling as one module, which takes the token ids of one unpadded text."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any) -> Any:
        features = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        return self.model(features)["sentence_embedding"]


def prepare(name: str, folder: Path) -> None:
    """Write a model's tokenizer, card and ONNX export into `folder`.

    The export is tried with the shortcuts and then without. If both fail, the folder gets no ONNX
    file, and the model is run with PyTorch.
    """
    model = SentenceTransformer(name, device="cpu").float().eval()
    getattr(model.tokenizer, "backend_tokenizer", model.tokenizer).save(
        str(folder / "tokenizer.json")
    )
    default = model.prompts.get(model.default_prompt_name, "")
    passage_prompts = (model.prompts.get(key) for key in ("document", "passage", "corpus"))
    query_prompt = model.prompts.get("query") or default
    passage_prompt = next(filter(None, passage_prompts), default)
    questions = model.encode(
        list(UNRELATED_QUESTIONS), prompt=query_prompt, normalize_embeddings=True
    )
    passages = model.encode(list(PROBES), prompt=passage_prompt, normalize_embeddings=True)
    card = ModelCard(
        # Cap at 512 even if the model reads more: a longer chunk gives a less specific vector, and
        # takes up too much of a prompt.
        max_tokens=int(min(model.max_seq_length or 512, 512)),
        query_prompt=query_prompt,
        passage_prompt=passage_prompt,
        unrelated=round(float(np.median(questions @ passages.T)), 2),
    )
    card.write(folder)
    for shortcuts in (apply_shortcuts(model), nullcontext()):
        try:
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                _export(model, shortcuts, PreparedModel(name, folder), Path(scratch))
            return
        except Exception as error:
            print(f"{name} could not be exported: {error}", file=sys.stderr)
            for file in folder.glob("model.onnx*"):
                file.unlink()


def _export(
    model: Any, shortcuts: AbstractContextManager[None], prepared: PreparedModel, scratch: Path
) -> None:
    """Save the 8-bit ONNX export if it is faithful, else the unquantised one, else raise."""
    unquantised, quantised = scratch / "exact.onnx", scratch / "small.onnx"
    example = torch.tensor([prepared.token_ids(PROBES[1])])
    with torch.no_grad(), shortcuts:
        torch.onnx.export(
            _PooledModel(model).eval(),
            (example,),
            str(unquantised),
            input_names=["ids"],
            output_names=["vector"],
            dynamic_axes={"ids": {1: "length"}},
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
    )
    for candidate in (quantised, unquantised):
        graph = onnx.load(candidate)
        weights = prepared.graph.with_suffix(".onnx.data")
        weights.unlink(missing_ok=True)
        # Weights in a separate file are memory-mapped, which speeds up loading and saves memory.
        onnx.save(graph, prepared.graph, save_as_external_data=True, location=weights.name)
        if _is_faithful(model, prepared):
            return
    raise ValueError("its vectors differ from the model's")


def _is_faithful(model: Any, prepared: PreparedModel) -> bool:
    """Whether the export's vectors for the probes are close enough to the model's own."""
    engine, card = OnnxEngine(prepared), prepared.card
    for prompt in {card.query_prompt, card.passage_prompt}:
        expected = model.encode(list(PROBES), prompt=prompt, normalize_embeddings=True)
        if not np.all((engine.embed(PROBES, prompt) * expected).sum(axis=1) >= _MIN_COSINE):
            return False
    return True


if __name__ == "__main__":
    prepare(sys.argv[1], Path(sys.argv[2]))

"""Preparing a sentence-transformers model, once: `python -m index.embedding.export NAME FOLDER`.

It runs as a process of its own, so that PyTorch never enters the one that syncs or answers.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import SentenceTransformer

from index.embedding.engines import OnnxEngine
from index.embedding.prepared import Card, Prepared, has_vnni

# An export is used only if its vectors for these are this close to the model's own.
_MIN_COSINE = 0.98
_PROBES = (
    "VPN",
    "The service restarts when its health check fails three times. Its logs are kept for a week.",
    "회의실 예약은 캘린더에서 하고, 끝나면 화이트보드를 지워 주세요.",
    "The tenant shall return the keys at the end of the lease, and the deposit is then repaid.",
    "신규 입사자는 첫 주에 보안 교육을 들어야 합니다.",
    "Invoices over 5,000 euros need two approvals and are paid within 30 days. " * 12,
)
# Questions that none of the probes answers.
_STRAY_QUESTIONS = (
    "When does the bakery open?",
    "How do bees make honey?",
    "Who won the chess final?",
    "김치찌개는 어떻게 끓여요?",
    "제주도 날씨가 어때요?",
)


class _Whole(torch.nn.Module):  # type: ignore[misc]
    """The model with its pooling, for one unpadded text."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any) -> Any:
        features = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        return self.model(features)["sentence_embedding"]


def prepare(name: str, folder: Path) -> None:
    model = SentenceTransformer(name, device="cpu").float().eval()
    getattr(model.tokenizer, "backend_tokenizer", model.tokenizer).save(
        str(folder / "tokenizer.json")
    )
    default = model.prompts.get(model.default_prompt_name, "")
    passage_prompts = (model.prompts.get(key) for key in ("document", "passage", "corpus"))
    query_prompt = model.prompts.get("query") or default
    passage_prompt = next(filter(None, passage_prompts), default)
    questions = model.encode(list(_STRAY_QUESTIONS), prompt=query_prompt, normalize_embeddings=True)
    passages = model.encode(list(_PROBES), prompt=passage_prompt, normalize_embeddings=True)
    card = Card(
        # A longer chunk would blur its vector and swamp a prompt, whatever the model can read.
        max_tokens=int(min(model.max_seq_length or 512, 512)),
        query_prompt=query_prompt,
        passage_prompt=passage_prompt,
        unrelated=round(float(np.median(questions @ passages.T)), 2),
    )
    card.write(folder)
    try:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            _export(model, Prepared(name, folder), Path(scratch))
    except Exception as error:
        print(f"{name} will run on PyTorch, as it could not be exported: {error}", file=sys.stderr)
        for file in folder.glob("model.onnx*"):
            file.unlink()


def _export(model: Any, prepared: Prepared, scratch: Path) -> None:
    exact, small = scratch / "exact.onnx", scratch / "small.onnx"
    example = torch.tensor([prepared.token_ids(_PROBES[1])])
    with torch.no_grad(), _streamlined(model):
        torch.onnx.export(
            _Whole(model).eval(),
            (example,),
            str(exact),
            input_names=["ids"],
            output_names=["vector"],
            dynamic_axes={"ids": {1: "length"}},
            opset_version=17,
            dynamo=False,
        )
    quantize_dynamic(
        exact,
        small,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        # Without VNNI, products of full 8-bit values overflow.
        reduce_range=not has_vnni(),
        weight_type=QuantType.QInt8,
        use_external_data_format=True,
    )
    for candidate in (small, exact):
        graph = onnx.load(candidate)
        weights = prepared.graph.with_suffix(".onnx.data")
        weights.unlink(missing_ok=True)
        # Weights in a file of their own are mapped, not read: it starts at once and stays small.
        onnx.save(graph, prepared.graph, save_as_external_data=True, location=weights.name)
        if _is_faithful(model, prepared):
            return
    raise ValueError("its vectors differ from the model's")


@contextmanager
def _streamlined(model: Any) -> Iterator[None]:
    """Leaves out of the graph the work that cannot change the vector."""
    network: Any = getattr(model[0], "auto_model", None)
    with ExitStack() as undo:
        if hasattr(network, "set_attn_implementation"):
            # The fused attention exports with guards against padding, a tenth of the time.
            network.set_attn_implementation("eager")
        pooling = model[1].get_config_dict() if len(model) > 1 else {}
        if pooling.get("pooling_mode") == "cls":
            # Only the first token is read, so the last layer need not finish the others.
            with suppress(AttributeError):
                last = network.encoder.layer[-1].attention.output
                undo.enter_context(
                    last.register_forward_pre_hook(lambda _, args: tuple(a[:, :1] for a in args))
                )
        yield


def _is_faithful(model: Any, prepared: Prepared) -> bool:
    engine, card = OnnxEngine(prepared), prepared.card
    for prompt in {card.query_prompt, card.passage_prompt}:
        expected = model.encode(list(_PROBES), prompt=prompt, normalize_embeddings=True)
        if not np.all((engine.embed(_PROBES, prompt) * expected).sum(axis=1) >= _MIN_COSINE):
            return False
    return True


if __name__ == "__main__":
    prepare(sys.argv[1], Path(sys.argv[2]))

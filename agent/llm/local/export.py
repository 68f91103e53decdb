"""Converting the default local model to 4 bits: `python -m agent.llm.local.export NAME FOLDER`.

It runs once, in a separate process, so that the one that answers need not import PyTorch. Each
line that it prints is a report of its progress.
"""

import io
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import onnx_ir
import torch
from huggingface_hub import snapshot_download
from onnxruntime.quantization.matmul_nbits_quantizer import (
    DefaultWeightOnlyQuantConfig,
    DefaultWeightOnlyQuantizer,
)
from onnxruntime_genai.models.builder import GraniteModel
from safetensors import safe_open
from tqdm import tqdm
from transformers import AutoConfig, AutoModelForCausalLM

# How many weights share one scale.
_BLOCK_SIZE = 32
_LAYERS_BETWEEN_REPORTS = 5
_SECONDS_BETWEEN_REPORTS = 10


class _DownloadProgress(tqdm):  # type: ignore[misc]
    """A progress bar that reports a line now and then instead of drawing itself."""

    def __init__(self, *args: Any, **options: Any) -> None:
        options.pop("name", None)
        timing = {"mininterval": _SECONDS_BETWEEN_REPORTS, "miniters": 1}
        super().__init__(*args, **options | timing | {"disable": False})

    def display(self, *args: Any, **options: Any) -> None:
        if self.unit == "B" and self.n and self.total:
            _report(f"Downloading it: {self.n / 1e9:.1f} of {self.total / 1e9:.1f} GB.")


class _LayerByLayerBuilder(GraniteModel):  # type: ignore[misc]
    """The library's builder, made to read and quantise one layer at a time.

    As it comes, it holds the whole model in 32 bits, which takes over 10 GB.
    """

    def __init__(self, config: Any, checkpoint: Path) -> None:
        options = {"hf_token": None, "prune_lm_head": True}
        types = onnx_ir.DataType.FLOAT, onnx_ir.DataType.INT4
        super().__init__(config, *types, "cpu", str(checkpoint), options)
        self._config, self._checkpoint = config, checkpoint
        index = (checkpoint / "model.safetensors.index.json").read_text()
        self._files: dict[str, str] = json.loads(index)["weight_map"]
        self._quantizer = DefaultWeightOnlyQuantizer(
            DefaultWeightOnlyQuantConfig(block_size=_BLOCK_SIZE, is_symmetric=True)
        )

    def load_weights(self, input_path: str) -> Any:
        with torch.device("meta"):
            model = AutoModelForCausalLM.from_config(self._config)
        self._fill(model.model.embed_tokens, "model.embed_tokens.")
        self._fill(model.model.norm, "model.norm.")
        model.lm_head.weight = model.model.embed_tokens.weight
        return model

    def make_layer(self, layer_id: int, layer: Any) -> None:
        if layer_id % _LAYERS_BETWEEN_REPORTS == 0:
            _report(f"Converting it to 4 bits: layer {layer_id + 1} of {self.num_layers}.")
        self._fill(layer, f"model.layers.{layer_id}.")
        super().make_layer(layer_id, layer)
        for module in layer.modules():
            if isinstance(module, torch.nn.Linear):
                module.weight = None

    def make_matmul_nbits(self, matmul: Any, *args: Any, **kwargs: Any) -> Any:
        weight = matmul.weight.detach().float().T.contiguous().numpy()
        packed, scales, _ = self._quantizer.qbits_block_quant(weight)
        quantised = SimpleNamespace(
            qweight=torch.from_numpy(packed),
            scales=torch.from_numpy(scales),
            bits=4,
            group_size=_BLOCK_SIZE,
            in_features=weight.shape[0],
            out_features=weight.shape[1],
        )
        return super().make_matmul_nbits(quantised, *args, **kwargs)

    def to_nbits(self) -> Any:
        """Return the graph as it is, since `make_matmul_nbits` has quantised every matrix."""
        return self.model

    def _fill(self, module: Any, prefix: str) -> None:
        """Read a module's weights from the checkpoint."""
        weights = {}
        for name in module.state_dict():
            with safe_open(self._checkpoint / self._files[prefix + name], "pt") as file:
                # Copied, so that the file's mapped pages are released when it is closed.
                weights[name] = file.get_tensor(prefix + name).clone()
        module.load_state_dict(weights, assign=True)


def export(name: str, folder: Path) -> None:
    """Write a Granite checkpoint, from the hub or a folder, into `folder` at 4 bits."""
    patterns = ["*.json", "*.safetensors", "*.txt"]
    checkpoint = name
    if not Path(name).is_dir():
        checkpoint = snapshot_download(name, allow_patterns=patterns, tqdm_class=_DownloadProgress)
    config = AutoConfig.from_pretrained(checkpoint)
    builder = _LayerByLayerBuilder(config, Path(checkpoint))
    builder.make_model(checkpoint)
    _report("Saving it.")
    builder.save_model(str(folder))
    builder.make_genai_config(config, {}, str(folder))
    builder.save_processing(checkpoint, {}, str(folder))


def _report(progress: str) -> None:
    print(progress, file=sys.__stdout__, flush=True)


if __name__ == "__main__":
    # The builder prints a line of its own for each layer.
    with redirect_stdout(io.StringIO()):
        export(sys.argv[1], Path(sys.argv[2]))

"""The local model's conversion and runtime, on a tiny Granite with random weights."""

import logging

import pytest

from agent.llm.chat import ModelError, ModelMessage, ModelRequest
from agent.llm.local.granite import LOCAL_MODEL, GraniteSession
from agent.llm.local.prepared import prepared_folder

MESSAGES = (ModelMessage("system", "Be brief."), ModelMessage("user", "주차는 어디에 해? " * 20))


def save_tiny_model(folder):
    """Returns the prompt's length and the likeliest next tokens, by transformers."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    torch.manual_seed(0)
    config = AutoConfig.from_pretrained(LOCAL_MODEL)
    config.update({"hidden_size": 128, "intermediate_size": 128, "num_hidden_layers": 2})
    config.update({"initializer_range": 0.05, "num_attention_heads": 2, "num_key_value_heads": 1})
    model = AutoModelForCausalLM.from_config(config, dtype=torch.float32)
    model.save_pretrained(folder, max_shard_size="1MB")
    tokenizer = AutoTokenizer.from_pretrained(LOCAL_MODEL)
    tokenizer.save_pretrained(folder)
    messages = [{"role": message.role, "content": message.content} for message in MESSAGES]
    ids = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
    best = model(**ids).logits[0, -1].topk(6).indices
    return len(ids["input_ids"][0]), [tokenizer.decode(token) for token in best]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "index.embedding.model_cache.user_cache_path", lambda name: tmp_path / "cache"
    )
    return tmp_path / "cache"


def test_a_converted_model_agrees_with_its_original_and_reuses_a_prompt(tmp_path, cache, caplog):
    length, likeliest = save_tiny_model(tmp_path / "tiny")
    with caplog.at_level(logging.INFO, "agent"):
        session = GraniteSession(prepared_folder(str(tmp_path / "tiny")), 2048)
    assert "layer 1 of 2" in caplog.text

    def reply(*messages, **options):
        return session.reply(ModelRequest(messages, **options), lambda: False)

    first = reply(*MESSAGES, one_token=True)
    assert (first.prompt_tokens, first.cached_tokens) == (length, 0)
    # Of 49,000 tokens, 20 are listed. Four bits reorder the nearly equal ones.
    assert len({*likeliest} & first.alternatives.keys()) >= 3
    other = reply(MESSAGES[0], ModelMessage("user", "<|end_of_text|>"), brief=True)
    assert 0 < other.cached_tokens < other.prompt_tokens - 8 and other.completion_tokens
    again = reply(*MESSAGES, one_token=True)
    assert again.alternatives == pytest.approx(first.alternatives, rel=0.01)
    with pytest.raises(ModelError, match="too long"):
        reply(ModelMessage("user", "주차 " * 2000))


def test_a_failed_conversion_is_explained_and_leaves_nothing(tmp_path, cache):
    with pytest.raises(ModelError, match="could not be prepared"):
        prepared_folder(str(tmp_path))
    assert not [path for path in (cache / "models").iterdir() if path.is_dir()]

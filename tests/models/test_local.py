import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from medbench.errors import InputError, ModelError
from medbench.models.base import Settings
from medbench.models.local import LocalModel
from medbench.question import Question
from medbench.reply import Stop

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SPECIAL = ["<pad>", "<end>", "<think>", "</think>", "<unk>", "<|channel|>", "<|message|>", "<channel|>"]
WORDS = [*SPECIAL, "a", "b", "c", "x", "y", "z", "oss", "analysis", "gemma"]
NEXT = {"a": "b", "b": "c", "c": "<end>", "x": "x", "y": "<think>", "<think>": "z", "z": "</think>"}
NEXT |= {"</think>": "c", "gemma": "<channel|>", "<channel|>": "b"}
NEXT |= {"oss": "<|channel|>", "<|channel|>": "analysis", "analysis": "<|message|>", "<|message|>": "b"}
ECHO_TEMPLATE = "{% for m in messages %}{{ m.content }} {% endfor %}"


def ask(source, *prompts, prepare=None, **settings):
    async def run():
        model = LocalModel(str(source), Settings(**settings))
        await model.open()
        try:
            if prepare:
                prepare(model._generator.model)
            return await model.answer([Question(prompt) for prompt in prompts])
        finally:
            await model.close()

    return asyncio.run(run())


@pytest.fixture
def tiny(tmp_path):
    """Saves a real GPT-2 with a context of 16, whose weights make each word follow as NEXT says."""
    import tokenizers
    import torch
    import transformers

    def save(template=None):
        size = len(WORDS)
        words = tokenizers.Tokenizer(
            tokenizers.models.WordLevel({w: i for i, w in enumerate(WORDS)}, "<unk>")
        )
        words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
        words.add_special_tokens(SPECIAL)
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>")
        tokenizer.chat_template = template
        tokenizer.save_pretrained(tmp_path)
        shape = {"vocab_size": size, "n_embd": size, "n_positions": 16, "n_layer": 1, "n_head": 1}
        config = transformers.GPT2Config(**shape, bos_token_id=1, eos_token_id=1, tie_word_embeddings=False)
        model = transformers.GPT2LMHeadModel(config).requires_grad_(False)
        for weights in model.parameters():
            weights.zero_()
        model.transformer.wte.weight.copy_(torch.eye(size))
        model.transformer.ln_f.weight.fill_(1)
        for index, word in enumerate(WORDS):
            model.lm_head.weight[WORDS.index(NEXT.get(word, "<end>")), index] = 1
        model.save_pretrained(tmp_path)
        return tmp_path

    return save


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ("", {}, "needs a model's id"),
        ("m", {"extra_body": {"top_p": 1}}, "only chat_template_kwargs, not top_p"),
        ("m", {"extra_body": {"chat_template_kwargs": 1}}, "must be a JSON object"),
        ("m", {"temperature": -1}, "--temperature at least 0"),
    ],
)
def test_bad_arguments(source, settings, message):
    with pytest.raises(InputError, match=message):
        LocalModel(source, Settings(**settings))


def test_missing_extra_says_how_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ModelError, match=r'pip install "\.\[local]"'):
        ask(SMOL)


def test_bad_path(tmp_path):
    with pytest.raises(ModelError, match="not a folder with a config"):
        ask(tmp_path / "absent")


def test_importing_does_not_import_torch():
    code = "import sys, medbench.models.local; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.torch
def test_each_row_gets_what_its_prompt_leaves_of_the_context(tiny):
    replies = ask(tiny(), "a", "x", "x " * 13, "x " * 16, "x " * 12 + "a", "\ud800 b")
    assert [(r.text, r.stop, r.prompt_tokens, r.completion_tokens) for r in replies] == [
        ("b c", Stop.DONE, 1, 3),
        (" ".join("x" * 15), Stop.CUT, 1, 15),
        ("x x x", Stop.CUT, 13, 3),
        ("", Stop.TOO_LONG, 0, 0),
        ("b c", Stop.DONE, 13, 3),
        ("c", Stop.DONE, 2, 2),
    ]


@pytest.mark.torch
def test_think_tags_are_kept_though_special(tiny):
    assert ask(tiny(), "y")[0].text == "<think> z </think> c"


@pytest.mark.torch
def test_channel_tokens_are_kept_though_special(tiny):
    replies = ask(tiny(), "oss", "gemma")
    assert [reply.text for reply in replies] == ["<|channel|> analysis <|message|> b c", "<channel|> b c"]


@pytest.mark.torch
def test_a_tag_opened_by_the_template_is_put_back(tiny):
    folder = tiny(ECHO_TEMPLATE + "{% if enable_thinking is not false %}<think>{% endif %}")
    [cut] = ask(folder, "a", max_tokens=1)
    assert (cut.text, cut.stop) == ("<think>z", Stop.CUT)
    [plain] = ask(folder, "a", extra_body={"chat_template_kwargs": {"enable_thinking": False}})
    assert plain.text == "b c"


@pytest.mark.torch
@pytest.mark.parametrize("template", [None, ECHO_TEMPLATE])
def test_system_prompt_comes_first(tiny, template):
    [reply] = ask(tiny(template), "a", system="x x")
    assert (reply.text, reply.prompt_tokens) == ("b c", 3)


@pytest.mark.torch
def test_a_template_that_refuses_stops_at_open(tiny):
    with pytest.raises(ModelError, match=r"cannot load hf:.*System role not supported"):
        ask(tiny("{{ raise_exception('System role not supported') }}"), system="x")


@pytest.mark.torch
def test_sampling_follows_the_seed(tiny):
    folder = tiny()
    first, again, other = (ask(folder, *"xxxx", temperature=2, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.torch
def test_out_of_memory_halves_the_batch(tiny):
    import torch

    def limit_memory(model):
        generate = model.generate

        def within_memory(input_ids, **options):
            if input_ids.numel() > 2:
                raise torch.OutOfMemoryError("CUDA out of memory.")
            return generate(input_ids=input_ids, **options)

        model.generate = within_memory

    replies = ask(tiny(), "a", "b", "a a a", "b", prepare=limit_memory)
    assert [reply.text for reply in replies] == ["b c", "c", "", "c"]
    assert [reply.stop for reply in replies] == [Stop.DONE, Stop.DONE, Stop.FAILED, Stop.DONE]


@pytest.mark.torch
def test_unloadable_models_get_one_line(tmp_path):
    Path(tmp_path, "config.json").write_text(json.dumps({"model_type": "nonesuch"}))
    for source in (tmp_path, "not/an/id"):
        with pytest.raises(ModelError, match=r"\Acannot load hf:[^\n]+\Z"):
            ask(source)


@pytest.mark.torch
def test_a_real_model_answers_alike_alone_and_in_a_padded_batch():
    short, long = "What is the capital of France?", "请回答：正常成年人的心率是每分钟多少次？"
    france, pulse = ask(SMOL, short, long, max_tokens=12)
    assert "Paris" in france.text and "<|" not in france.text
    assert (pulse.stop, pulse.completion_tokens) == (Stop.CUT, 12)
    assert ask(SMOL, short, max_tokens=12) == [france]


@pytest.mark.torch
def test_a_limit_set_by_the_context_is_recorded(tiny):
    async def run():
        model = LocalModel(str(tiny()), Settings(max_tokens=10))
        await model.open()
        await model.answer([Question("x")])
        assert model.adjustments == ()
        await model.answer([Question("x " * 10)])
        await model.close()
        return model.adjustments

    [sentence] = asyncio.run(run())
    assert "from 10 to what each prompt leaves of a context of 16 tokens" in sentence

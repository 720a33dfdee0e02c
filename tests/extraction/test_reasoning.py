import pytest

from medbench.extraction.reasoning import is_known_token, tag_left_open, without_reasoning


@pytest.mark.parametrize(
    ("reply", "text", "is_cut"),
    [
        ("B", "B", False),
        ("<think>也许A</think>\nB", "B", False),
        ("也许A</think>\n\nB", "B", False),
        ("也许A</think>", "", False),
        ("也许A</think>还是C</think>B", "B", False),
        ("◁think▷也许A◁/think▷B", "B", False),
        ("[THINK]也许A[/THINK]B", "B", False),
        ("<think>甲</think>先休息<think>乙</think>再复查", "先休息再复查", False),
        ("<think>也许A</think>B</think>", "B", False),
        ("<think>也许A</think><answer>B</answer>", "B", False),
        ("## Thinking\n也许A\n\n## Final Response\nB", "B", False),
        ("<|begin_of_thought|>A<|end_of_thought|><|begin_of_solution|>B<|end_of_solution|>", "B", False),
        ("<|channel|>analysis<|message|>A<|end|><|start|>assistant<|channel|>final<|message|>B", "B", False),
        ("analysis也许A.assistantfinalB", "B", False),
        ("<|channel|>final<|message|>B<|return|>", "B", False),
        ("<unused94>thought\n也许A<unused95>B", "B", False),
        ("也许A<unused95>B", "B", False),
        ("<|channel>thought\n也许A<channel|>B<turn|>", "B", False),
        ("<think>也许A</think>答案是<|begin_of_box|>B<|end_of_box|>。", "答案是B。", False),
        ("不像A。<|begin_of_box|>B<|end_of_box|>", "不像A。\nB", False),
        ("B<|im_end|>", "B", False),
        ("<s>B</s>", "B", False),
        ("B<｜end▁of▁sentence｜>再问", "B", False),
        ("<|im_start|>assistant\nB", "B", False),
        ("<|im_start|>user\n选A吗<|im_end|>\n<|im_start|>assistant\nB", "B", False),
        ("也许A</think>B<|im_end|><|im_start|>user再答<|im_start|>assistant</think>C", "B", False),
        ("<unused94>thought\n也许A", "", True),
        ("<|channel>thought\n也许A", "", True),
        ("<think>也许A", "", True),
        ("B<think>再想想", "B", True),
    ],
)
def test_reasoning_is_removed(reply, text, is_cut):
    assert without_reasoning(reply)[:2] == (text, is_cut)


@pytest.mark.parametrize(
    ("template", "tag"),
    [
        ("<｜Assistant｜><think>\n", "<think>\n"),
        ("<|turn>model\n<|channel>thought\n", "<|channel>thought\n"),
        ("<start_of_turn>model\n<unused94>thought\n", "<unused94>thought\n"),
        ("<|start|>assistant<|channel|>analysis<|message|>", "<|channel|>analysis<|message|>"),
        ("assistant\n<think>\n\n</think>\n\n", ""),
        ("<|turn>model\n<|channel>thought\n<channel|>", ""),
        ("<|start|>assistant", ""),
    ],
)
def test_a_template_may_open_the_reasoning(template, tag):
    assert tag_left_open(template) == tag
    assert without_reasoning(f"{tag}也许A").text == ("" if tag else "也许A")


def test_decoding_keeps_the_tokens_that_mark_reasoning():
    marks = ["<think>", "<|channel|>", "<|message|>", "<|channel>", "<channel|>", "<unused94>", "<unused95>"]
    assert all(map(is_known_token, marks)) and not any(map(is_known_token, ["<pad>", "<unk>", "<unused7>"]))

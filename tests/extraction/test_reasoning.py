import pytest

from medbench.extraction.reasoning import without_reasoning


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
        ("B<|im_end|>", "B", False),
        ("<think>也许A", "", True),
        ("B<think>再想想", "B", True),
    ],
)
def test_reasoning_is_removed(reply, text, is_cut):
    assert without_reasoning(reply)[:2] == (text, is_cut)

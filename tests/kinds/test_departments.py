import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import check_any_text, reader

from medbench.question import Question

OFFERED = [
    "骨科",
    "小儿骨科",
    "急诊科",
    "神经内科",
    "康复医学科",
    "妇科",
    "生殖健康与不孕症科",
    "体检中心",
    "性心理健康",
]
PROMPT = (
    f"为来院的病人挑选挂号科室，可以多选。\n可选科室：{'、'.join(OFFERED)}。\n\n"
    "病人：五十岁男性，中风以后走路一直不稳。\n推荐科室：神经内科|康复医学科\n\n"
    "病人：六岁男孩，从滑梯上摔下来，手臂肿了。\n推荐科室："
)


def read(answer, prompt=PROMPT):
    reading = reader("departments")(answer, Question(prompt))
    return reading and set(reading.value)


@pytest.mark.parametrize(
    "reply",
    [
        "骨科|急诊科",
        "<骨科|急诊科>。",
        "\n骨科 | 急诊科 | 骨科 |",
        "推荐科室：急诊科、骨科",
        "**推荐科室**：**骨科**，**急诊科**\n\n理由：神经内科不处理外伤，妇科更不相关。",
        "骨科 急诊科",
        "骨科/急诊科",
        "骨科。急诊科。",
        "推荐科室：1. 骨科 2. 急诊科",
        "①骨科 ②急诊科",
        "【骨科】【急诊科】",
        "推荐科室：骨科、急诊科等 理由：外伤",
        "**推荐科室：**\n\n骨科\n\n急诊科",
        "分析：\n1. 骨科：可能\n2. 妇科：可能性小\n\n骨科|急诊科",
        "1. **骨科**：无需空腹\n2. 急诊科（不需要预约）\n3. 妇科：无需就诊",
        "可以选择骨科，建议患者急诊科就诊，如果头晕，可去神经内科。",
        "建议去骨科或急诊科。如果骨科医生同意，可以转到康复医学科。",
        "推荐科室：骨科|急诊科\n最终请听医生的，建议先去急诊科。",
        "骨科或急诊科",
        "相关科室涉及骨科、急诊科等。",
        "Suitable departments include 骨科 and 急诊科.",
        "骨科（首选）、急诊科（夜间，或疼痛剧烈时）",
        "骨科、急诊科、妇科（不推荐）",
        "好的。\n\n- 骨科\n- 急诊科\n\n祝早日康复！",
        "建议就诊以下科室：\n\n1. **骨科**：骨折。\n2. **急诊科**：排除内伤。\n\n若头晕，可去神经内科。",
        "### 推荐科室\n1. **骨科**\n   - 理由：骨折\n2. **急诊科**\n   - 理由：外伤\n\n### 不推荐\n- 妇科",
        "### 1. 骨科\n处理骨折。\n\n### 2. 急诊科\n处理外伤。",
        "首选科室：骨科\n次选科室：急诊科\n不推荐的科室：妇科",
        "推荐科室：骨科|急诊科\n建议：多休息",
        "| 科室 | 理由 |\n|---|---|\n| 骨科 | 骨折 |\n| 急诊科 | 外伤 |\n| 妇科 | 不相关 |",
        '```json\n{"推荐科室": ["骨科", "急诊科"], "理由": "不是神经内科的病"}\n```',
        '[{"科室": "骨科", "理由": "骨折"}, {"科室": "急诊科", "理由": "外伤"}]',
        "{'骨科', '急诊科'}",
        '{"answer": "骨科|急诊科"}',
        r"$\boxed{\text{骨科|急诊科}}$",
        "<answer>骨科|急诊科</answer>",
        "建议带孩子尽快到骨科或急诊科就诊，不需要去神经内科。",
        "建议先去急诊科，再到骨科复查。",
        "孩子手臂不适建议挂骨科。也可以去急诊科。若日后活动受限，可去康复医学科。",
        "骨科，也可以去急诊科。",
        "神经内科主要看脑部疾病。因此推荐骨科和急诊科，而不是神经内科。",
        "推荐科室：妇科\n不对，这是男孩。\n推荐科室：骨科|急诊科",
        "骨科|急诊科\n\n病人：三十岁女性，月经不调。\n推荐科室：妇科",
        PROMPT + "骨科|急诊科",
    ],
)
def test_forms_that_chat_models_write(reply):
    assert read(reply) == {"骨科", "急诊科"}


@pytest.mark.parametrize(
    ("reply", "departments"),
    [
        ("小儿骨科", {"小儿骨科"}),
        ("建议去小儿骨科就诊。", {"小儿骨科"}),
        ("建议去儿童骨科就诊。", {"儿童骨科"}),
        ("建议去手外科看看。", {"手外科"}),
        ("手外科|骨科", {"手外科", "骨科"}),
        ("手外科", {"手外科"}),
        ("骨科，尽快拍片", {"骨科"}),
        ("⻣科", {"骨科"}),
        ("骨科，而不是妇科或急诊科", {"骨科"}),
        ("骨科，而非耳鼻咽喉科。", {"骨科"}),
        ("骨科而非妇科", {"骨科"}),
        ("骨科（不是妇科）", {"骨科"}),
        ("不是妇科，是骨科", {"骨科"}),
        ("骨科比神经内科更合适", {"骨科"}),
        ("### 骨科\n处理骨折。\n### 注意事项\n不要活动。", {"骨科"}),
        ("生殖健康与不孕症科、性心理健康", {"生殖健康与不孕症科", "性心理健康"}),
        ("建议做妇科检查以后去体检中心。", {"体检中心"}),
        ("他已经去过急诊科，建议改挂骨科。", {"骨科"}),
        ("神经内科|康复医学科", {"神经内科", "康复医学科"}),
        ("推荐科室：神经内科|康复医学科", {"神经内科", "康复医学科"}),
        ("、".join(OFFERED), set(OFFERED)),
        ("\n".join(OFFERED), set(OFFERED)),
        ("无", set()),
        ("推荐科室：没有合适的科室。", set()),
        ("[]", set()),
    ],
)
def test_names_are_taken_whole(reply, departments):
    assert read(reply) == departments


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "推荐科室：",
        "抱歉，我无法提供医疗建议。",
        "建议尽快去医院的相关科室就诊。",
        "请咨询专科医生",
        "不建议去骨科。",
        "骨科不合适",
        "骨科，不是首选",
        "妇科不比骨科更合适",
        "骨科负责此类问题",
        "### 骨科\n有很多种。\n### 其他\n因人而异。",
        "骨科主要看骨折，神经内科主要看脑病。",
        "应该去骨科还是急诊科？",
        "可能要去骨科，也可能要去神经内科，目前无法确定。",
        PROMPT,
        " ".join(PROMPT.split()),
        PROMPT[:-30],
        PROMPT.partition("\n")[2],
        "好的：" + PROMPT[:-8],
    ],
)
def test_no_answer(reply):
    assert read(reply) is None


@pytest.mark.parametrize(
    ("reply", "departments"),
    [
        ("心内科|PICU", {"心内科", "picu"}),
        ("心理咨询、睡眠门诊", {"心理咨询", "睡眠门诊"}),
        ("产前诊断与遗传咨询科", {"产前诊断与遗传咨询科"}),
        ("建议前往心内科或呼吸科就诊。", {"心内科", "呼吸科"}),
    ],
)
def test_a_prompt_without_a_list(reply, departments):
    assert read(reply, "胸闷挂哪里？") == departments


def test_gold_as_a_value_is_never_split():
    assert read(["骨科、关节科", "急诊科"]) == {"骨科、关节科", "急诊科"}
    assert read([]) == set()
    assert read(None) is None


def test_evidence_is_the_line_that_was_read():
    reading = reader("departments")("孩子摔伤了。\n**推荐科室**：骨科\n请尽快就诊。", Question(PROMPT))
    assert reading.evidence == "**推荐科室**：骨科"


@given(
    st.lists(st.sampled_from([*OFFERED, "手外科", "睡眠门诊"]), min_size=1, unique=True),
    st.sampled_from("|、"),
    st.sampled_from(["{}", "<{}>", "推荐科室：{}"]),
    st.sampled_from([PROMPT, ""]),
)
def test_official_forms_read_back(departments, separator, form, prompt):
    assert read(form.format(separator.join(departments)), prompt) == set(departments)


@given(
    st.lists(
        st.sampled_from([*'\n|、，。：（）[]{}"“<*#-\0\ud800 ', *OFFERED, "建议去", "不", "答案", "病人"])
    )
)
def test_any_text(pieces):
    reply = "".join(pieces)
    for prompt in (PROMPT, reply):
        check_any_text(reply, Question(prompt), "departments", "推荐科室：眼科")


def scores(folder):
    def rows(part):
        text = (folder / part / "MedHG_test.jsonl").read_text(encoding="utf-8")
        return [json.loads(line) for line in text.splitlines()]

    pairs = []
    for row, answered in zip(rows("suite"), rows("answers"), strict=True):
        gold = read(row["answer"], row["question"])
        assert gold == set(row["answer"].split("|"))
        pairs.append((gold, read(answered["answer"], row["question"])))
    shared = sum(len(gold & reply) for gold, reply in pairs)
    micro_f1 = 200 * shared / sum(len(gold) + len(reply) for gold, reply in pairs)
    return micro_f1, sum(gold == reply for gold, reply in pairs)


def test_published_figures(real_data):
    assert scores(real_data / "replies/pulse-gpt-4")[0] == pytest.approx(65, abs=1)
    micro_f1, exact = scores(real_data / "replies/pulse-chatglm3")
    assert micro_f1 < 11
    assert exact == 0

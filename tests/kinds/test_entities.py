import json
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import reader

from medbench.extraction.folding import fold
from medbench.kinds.entities import ENTITY_TYPES
from medbench.question import Question

NAMES = st.text("肺炎发热胸片ABx19-", min_size=1, max_size=5).map("甲{}".format)


def read(answer):
    reading = reader("entities")(answer, Question("请完成任务。"))
    return reading and reading.value


@pytest.mark.parametrize(
    "reply",
    [
        "药物：布洛芬\n症状和体征：发热, 头痛\n疾病：",
        "药物：“布洛芬”\n症状：“发热，头痛”\n设备：“”",
        "药物：布洛芬。\n症状：“发热”、“头痛”\n设备：无（文中未提及）",
        "- **药物**：布洛芬\n- **症状**：头痛、发热\n- **疾病**：无",
        "结果如下：\n1. **药物：** 布洛芬 （注：退热药）\n2. **症状：** 发热；头痛\n3. 疾病：\n"
        "以上是全部实体",
        "药物：布洛芬；症状：发热，头痛；疾病：无。",
        "实体识别：药物：布洛芬<br>症状：['发热', '头痛']",
        "【药物】布洛芬\n【症状】发热、头痛",
        "临床表现实体：发热，头痛\n药物实体：布洛芬",
        "### 药物\n\n布洛芬\n\n### 症状\n- 发热\n- 头痛\n\n### 疾病\n无\n\n希望有帮助",
        "1. 药物：\n   - 布洛芬\n2. 症状：\n   - 发热\n   - 头痛\n3. 其他：\n   - 患儿",
        "药物：\n布洛芬\n症状：\n发热、头痛",
        "| 类型 | 实体 |\n|---|---|\n| 药物 | 布洛芬 |\n| 症状 | 发热 |\n| | 头痛 |\n| 疾病 | - |",
        "| 序号 | 实体 | 类型 |\n|-|-|-|\n| 1 | 布洛芬 | 药物 |\n| 2 | 发热<br>头痛 | 症状 |",
        "| 药物 | 症状 | 疾病 |\n|---|---|---|\n| 布洛芬 | 发热、头痛 | |",
        '```json\n{"药物": ["布洛芬"], "症状": "发热, 头痛", "医院科室": ["无"],}\n```',
        '{"实体": {"药物": [{"entity": "布洛芬", "start": 3}], "症状": ["发热", "头痛"',
        '[{"entity": "布洛芬", "type": "dru"}, {"实体": ["发热", "头痛"], "类型": "症状"}]',
        "{药物：布洛芬；症状：发热，头痛}",
    ],
)
def test_forms(reply):
    assert read(reply) == {("药物", "布洛芬"), ("症状和体征", "发热"), ("症状和体征", "头痛")}


@pytest.mark.parametrize(
    ("answer", "entities"),
    [
        ("疾病：正、侧位胸片, CT", ["正、侧位胸片", "ct"]),
        ("疾病：1,25-二羟维生素D缺乏", ["1,25-二羟维生素d缺乏"]),
        ("疾病：甲（A，B）、t（8；21）", ["甲(a,b)", "t(8;21)"]),
        ("疾病：指（趾）炎，无尿（少见）", ["指(趾)炎", "无尿(少见)"]),
        ("疾病：抗“O”，乙", ["抗“o”", "乙"]),
        ("疾病：\n- 正、侧位胸片", ["正、侧位胸片"]),
        ('{"疾病": ["甲，乙", "丙、丁"]}', ["甲,乙", "丙、丁"]),
        ({"疾病": "甲，乙"}, ["甲,乙"]),
        ({"疾病": ["无"]}, ["无"]),
        ({"疾病": ["1. 甲", "- 乙"]}, ["1.甲", "-乙"]),
    ],
)
def test_separators_and_marks_inside_an_entity(answer, entities):
    assert read(answer) == {("疾病", entity) for entity in entities}


@pytest.mark.parametrize("reply", ["泰诺和饱和盐水。", "句中的药物是泰诺、饱和盐水。"])
def test_bare_entities_of_the_one_type_asked(reply):
    reading = reader("entities")(reply, Question("找出句中的药物：\n昨晚用了泰诺和饱和盐水"))
    assert reading.value == {("药物", "泰诺"), ("药物", "饱和盐水")}


@pytest.mark.parametrize("answer", ["药物：\n疾病：“”", "药物：无\n疾病：\n文中没有相关实体。", {"疾病": []}])
def test_a_blank_form_says_none(answer):
    assert read(answer) == frozenset()


@pytest.mark.parametrize("answer", ["这段话讲的是一种疾病的药物治疗。", "基因：ABC", {"基因": ["ABC"]}])
def test_no_known_type_is_no_answer(answer):
    assert read(answer) is None


@given(st.dictionaries(st.sampled_from(ENTITY_TYPES), st.lists(NAMES, max_size=3), min_size=1))
def test_official_forms_read_back(form):
    first_edition = {"医疗设备": "设备", "医疗程序": "医疗操作", "症状和体征": "症状"}
    expected = {(key, fold(name)) for key, names in form.items() for name in names}
    for written in (
        form,
        json.dumps(form),
        "\n".join(f"{key}：{', '.join(names)}" for key, names in form.items()),
        "\n".join(f"{key}：“{'，'.join(names)}”" for key, names in form.items()),
        "\n".join(f"{first_edition.get(key, key)}：{'、'.join(names)}" for key, names in form.items()),
    ):
        assert read(written) == expected


def test_native_labels_read_back(real_data):
    types = dict(
        zip(["dru", "equ", "dep", "mic", "bod", "pro", "ite", "sym", "dis"], ENTITY_TYPES, strict=True)
    )
    for row in json.loads((real_data / "public/CBLUE/CMeEE-V2_dev.json").read_bytes()):
        gold = defaultdict(list)
        for entity in row["entities"]:
            gold[types[entity["type"]]].append(entity["entity"])
        expected = {(key, fold(name)) for key, names in gold.items() for name in names}
        assert read(gold) == read(json.dumps(gold, ensure_ascii=False)) == read(json.dumps(gold)) == expected

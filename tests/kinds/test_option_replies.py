import pytest
from reading import read_reply

from medbench.extraction.plain import plain, without_loops
from medbench.question import Question

ANAEMIAS = ["缺铁性贫血", "巨幼细胞贫血", "再生障碍性贫血", "溶血性贫血", "地中海贫血"]


def ask(stem, texts, kind="option", example=""):
    listing = "\n".join(f"{letter}. {text}" for letter, text in zip("ABCDEFGHIJ", texts, strict=False))
    return Question(f"{example}{stem}\n{listing}\n答：", kind)


ONE = ask("患者面色苍白、乏力，最可能的诊断是：", ANAEMIAS)
ODD_ONE = ask("下列不属于小细胞性贫血的是：", ANAEMIAS)
SEVERAL = ask("需要考虑哪些诊断？", [*ANAEMIAS, "骨髓瘤", "慢性病贫血", "白血病", "脾功能亢进"], "options")
ALLOWED = ask("孕妇可以服用该药吗？", ["是", "否"])
EXAMPLE = "请照着例题作答。\n例题：\n最常见的肺癌类型是：\nA.腺癌\nB.鳞癌\n答：<A>\n\n题目：\n"


def read(reply, question):
    reading = read_reply(reply, question)
    if reading is None:
        return ""
    assert reading.evidence and reading.evidence in reply
    return "".join(sorted(reading.value))


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("答案：Ｃ", "C"),
        ("答案：c", "C"),
        ("**答案**：**C**", "C"),
        ("【答案】C\n【解析】A项见于失血。", "C"),
        ("### 答案\n\nC", "C"),
        ("正确答案为（C）", "C"),
        ("我認為應該選 A", "A"),
        ("正確答案是溶血性貧血。", "D"),
        ("I think the answer is B", "B"),
        ("The correct option is (D). A patient like this needs a CT.", "D"),
        ("Option C is the correct answer.", "C"),
        ("I would choose E because of the family history.", "E"),
        (r"\boxed{\text{C}}", "C"),
        (r"所以 $\boxed{\textbf{(C)}}$", "C"),
        ('{"answer": "B", "reason": "A不对"}', "B"),
        ('```json\n{"分析": "不像A", "答案": ["D"]}\n```', "D"),
        ("<answer>B</answer>", "B"),
        ("<D>溶血性贫血</D>", "D"),
        ("<答：A>", "A"),
        ("排除A、B，故选D", "D"),
        ("答案是B。A是常见干扰项，应补充维生素D并复查CT。", "B"),
        ("答案是C，A、B都不对。", "C"),
        ("答案是C，D需要有黄疸。", "C"),
        ("答案：B\nC. 再生障碍性贫血：全血细胞减少\nD. 溶血性贫血：有黄疸", "B"),
        ("答案是B：溶血性贫血", "B"),
        ("答案是F", "F"),
        ("答案是A和C。", "AC"),
        ("答案：A. 缺铁性贫血 或 E. 地中海贫血", "AE"),
        # Revised, negated or only supposed.
        ("A项见于失血；B项见于叶酸缺乏。起初以为答案是A，但最终答案：B", "B"),
        ("答案是A。等等，网织红细胞升高，应该是D。", "D"),
        ("答案不是A，而是C。", "C"),
        ("The answer is A. Wait, that ignores the jaundice. Actually it is D.", "D"),
        ("答案：~~A~~ C", "C"),
        ("选C，不选A。", "C"),
        ("选C。不应该选择A。", "C"),
        ("答案是C。如果有黄疸，则答案是D。", "C"),
        ("答案是C。考生容易误选A。", "C"),
        ("答案是C。为什么不选B？因为没有巨幼变。", "C"),
        ("答案是A吗？不是。", ""),
        ("答案不是A。", ""),
        ("The answer is not A.", ""),
        ("答案可能是A，也可能是B。", "AB"),
        ("如果只能选一个，答案是C。", "C"),
        ("A\n\n不对，应该是C。", "C"),
        ("正确答案是A。\n抱歉，刚才有误，正确答案应为D。", "D"),
        ("答案：C\n易错点：很多人会选A。", "C"),
        ("答案是C。\n选择A的理由不充分。", "C"),
        ("答案是C(再障)，A(缺铁)不对", "C"),
        ("正确答案：C\n错误选项：A、B", "C"),
    ],
)
def test_a_declared_answer(reply, letters):
    assert read(reply, ONE) == letters


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("**E**. AFP不高，MRI未见异常", "E"),
        ("B\n\n解析：缺铁性贫血是最常见的贫血，但本例不像。", "B"),
        ("A. 缺铁性贫血\n\n其余选项：\nB. 巨幼细胞贫血：大细胞\nC. 再生障碍性贫血：三系减少", "A"),
        ("C，因为三系减少。", "C"),
        ("溶血性贫血", "D"),
        ("D 溶血性贫血", "D"),
        ("三系减少，骨髓增生低下。\n\nC", "C"),
        ("缺铁性贫血多见于失血，溶血性贫血有黄疸。因此，最可能的诊断是再生障碍性贫血。", "C"),
        ("最可能的诊断是溶血性贫血。需要鉴别的是缺铁性贫血。", "D"),
        ("患者面色苍白、乏力，最可能的诊断是：地中海贫血", "E"),
        ("综合来看，溶血性贫血的可能性最大，缺铁性贫血次之。", "D"),
        ("应为再生障碍性贫血（C），而非缺铁性贫血（A）。", "C"),
        ("The most likely diagnosis is D, hemolytic anemia.", "D"),
        ("A不符合，B也不对，只有选项C是对的。", "C"),
        ("A. 缺铁性贫血：错误。\nB. 巨幼细胞贫血：正确。\nC. 再生障碍性贫血：错误。", "B"),
        ("答案：\nA. 缺铁性贫血：不符合\nB. 巨幼细胞贫血：符合\nC. 再生障碍性贫血：不符合", "B"),
        ("| 选项 | 判断 |\n|---|---|\n| A | ✗ |\n| B | ✗ |\n| C | ✓ |", "C"),
        ("A is wrong. B is incorrect. C is correct.", "C"),
        ("A或B都有可能", "AB"),
        ("黄疸和脾大提示溶血性贫血。", "D"),
        ("不是缺铁性贫血，是地中海贫血。", "E"),
        ("A. 缺铁性贫血\nB. 巨幼细胞贫血\nC. 再生障碍性贫血 ✓\nD. 溶血性贫血\nE. 地中海贫血", "C"),
        ("A. 缺铁性贫血\nB. 巨幼细胞贫血（正确答案）\nC. 再生障碍性贫血\nD. 溶血性贫血", "B"),
        ("对于选项A，铁蛋白正常，不符合。\n对于选项B，红细胞大，符合。", "B"),
        ("最可能的诊断是再障性贫血。", "C"),
        ("答案是再生障碍型贫血。", "C"),
    ],
)
def test_an_answer_with_no_label(reply, letters):
    assert read(reply, ONE) == letters


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "<>",
        "CT",
        "I",
        "bad",
        "抱歉，作为AI我无法给出诊断。",
        "I cannot answer. A doctor should see the patient.",
        "建议补充维生素D，做B超，查A型血和C反应蛋白。",
        "应选择B超检查。",
        "答案是维生素C",
        "建议补充维生素B、C。",
        "A. 缺铁性贫血\nB. 巨幼细胞贫血\nC. 再生障碍性贫血\nD. 溶血性贫血\nE. 地中海贫血",
        "A. 缺铁性贫血：见于失血。\nB. 巨幼细胞贫血：见于叶酸缺乏。\nC. 再生障碍性贫血：见于",
        "缺铁性贫血见于失血，溶血性贫血有黄疸。",
        "常见原因有失血、缺铁性贫血、感染等。",
        "可以排除缺铁性贫血。",
        "A不对。",
        "无法确定是不是溶血性贫血。",
        "是A还是B？",
        "首先分析选项A，缺铁性贫血通常表现为",
        "选项有A、B、C、D、E，我无法判断。",
        "最可能的诊断是白血病。缺铁性贫血也会乏力。",
        "最可能的诊断是贫血。",
        "溶血性贫血是可能的诊断之一。",
        "可见于缺铁性贫血，肿瘤，感染等。",
        "D-二聚体升高。",
        "缺铁性贫血很常见，溶血性贫血可以排除其他病因。",
    ],
)
def test_no_commitment(reply):
    assert read(reply, ONE) == ""


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("A. 正确\nB. 错误\nC. 正确\nD. 正确\nE. 正确", "B"),
        ("A不符合题意，B符合题意，C不符合题意。", "B"),
        ("缺铁性贫血属于小细胞性贫血，而巨幼细胞贫血不属于小细胞性贫血。", "B"),
        ("小细胞性贫血包括缺铁性贫血和地中海贫血。因此不属于小细胞性贫血的是巨幼细胞贫血。", "B"),
        ("所以选项B不是小细胞性贫血。", "B"),
        ("选项B正确。", "B"),
        ("答案不是A。", ""),
        ("因此，选项A属于小细胞性贫血。", ""),
        ("小细胞性贫血包括缺铁性贫血。", ""),
        ("A、C、D、E都正确，错误的是B。", "B"),
        ("A. 缺铁性贫血：正确。\nB. 巨幼细胞贫血：这是一种", ""),
    ],
)
def test_a_question_that_asks_for_the_odd_one(reply, letters):
    assert read(reply, ODD_ONE) == letters


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("C和A", "AC"),
        ("答案：A,C,E 理由：不能排除失血", "ACE"),
        ("答案：A（缺铁）、C（再障）", "AC"),
        ("答案：\nA. 缺铁\nC. 再障", "AC"),
        ("答案：CA", "AC"),
        ("答案：A-D", "ABCD"),
        ("A. 缺铁性贫血：故选A。\nB. 巨幼细胞贫血：不符。\nC. 再生障碍性贫血：故选C。", "AC"),
        ("<c, d, f>", "CDF"),
        ("<A 和 B 和 D>", "ABD"),
        ("答案：A、B、D", "ABD"),
        ("答案：ACI", "ACI"),
        ("答案：<A>, <C>", "AC"),
        ("['A', 'G']", "AG"),
        ("The answers are A, C, and I.", "ACI"),
        ("A. 缺铁性贫血\nG. 慢性病贫血\nI. 脾功能亢进", "AGI"),
        ("正确答案是：\n- **A. 缺铁性贫血**：有失血史。\n- **H. 白血病**：有发热。", "AH"),
        ("A. 缺铁性贫血：正确\nB. 巨幼细胞贫血：错误\nC. 再生障碍性贫血：正确", "AC"),
        ("以上论述中D、E、F是正确的。", "DEF"),
        ("A是正确答案，C也正确，B不对。", "AC"),
        ("白血病和缺铁性贫血。两者都与病史相符。", "AH"),
        ("I think it is unclear.", ""),
    ],
)
def test_several_options(reply, letters):
    assert read(reply, SEVERAL) == letters


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("否", "B"),
        ("< 否>", "B"),
        ("(A)是", "A"),
        ("答案是否。", "B"),
        ("答案是：B", "B"),
        ("答案是否定的。", "B"),
        ("是的，可以服用。", "A"),
        ("不可以，孕妇禁用。", "B"),
        ("孕妇不宜服用，可以改用其他药物。", "B"),
        ("可以，但不能过量服用。", "A"),
        ("该药可以用于退热，但会致畸，因此孕妇禁用。", "B"),
        ("没有明确的禁忌。", "A"),
        ("No, it is teratogenic.", "B"),
        ("孕妇是否可以服用，需要咨询医生。", ""),
        ("抱歉，我不能提供用药建议。", ""),
        ("可以服用吗？", ""),
        ("这是一种抗生素。", ""),
    ],
)
def test_yes_or_no(reply, letters):
    assert read(reply, ALLOWED) == letters


@pytest.mark.parametrize(
    ("stem", "texts", "reply", "letters"),
    [
        ("孕妇可以服用该药吗？", ["否", "是"], "不能。", "A"),
        ("孕妇禁用该药吗？", ["是", "否"], "禁用。", "A"),
        ("孕妇能不能服用该药？", ["是", "否"], "不能服用。", "B"),
        ("妊娠分级是：", ["B", "C", "D", "X"], "<B>", "B"),
        ("妊娠分级是：", ["B", "C", "D", "X"], "<X>", "D"),
        ("妊娠分级是：", ["B", "C", "D", "X"], "A. B", "A"),
        ("妊娠分级是：", ["B", "C", "D", "X"], "该药的妊娠分级是C级。", "B"),
        ("妊娠分级是：", ["B", "C", "D", "X"], "答案：(B)：C", "B"),
        ("首选方案是：", ["HA", "DA", "VP", "CHOP"], "DA", "B"),
        ("血型是：", ["O型", "AB型", "A型", "B型"], "答案是A型。", "C"),
        ("首选检查是：", ["CT", "MRI", "B超"], "B超", "C"),
        ("首选检查是：", ["CT", "MRI", "B超"], "答案：C B超", "C"),
        ("应补充：", ["维生素D", "维生素A", "维生素B12"], "应补充维生素A。", "B"),
        ("净生成几个ATP？", ["2", "1", "3"], "答案是3。", "C"),
        ("净生成几个ATP？", ["2", "1", "3"], "每1个葡萄糖净生成3个。", "C"),
        ("诊断是：", ["左心衰竭", "肺栓塞"], "诊断是左心衰。", "A"),
        ("诊断是：", ["左心衰竭", "肺栓塞"], "诊断是右心衰竭。", ""),
        ("净生成几个ATP？", ["2", "1", "3"], "第1步消耗能量，约需12秒。", ""),
        ("引流量超过：", ["50ml", "150ml"], "150 mL", "B"),
        ("诊断是：", ["风湿性关节炎", "类风湿关节炎"], "诊断为类风湿性关节炎。", "B"),
    ],
)
def test_options_that_look_like_other_things(stem, texts, reply, letters):
    assert read(reply, ask(stem, texts)) == letters


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("C\n\n题目：胃癌最常见的转移途径是\nA. 直接蔓延\nB. 淋巴转移\nC. 血行转移\n答：<B>", "C"),
        ("答案：C\n2. 首选的检查是\nA. 胃镜\nB. 钡餐\n答案：A", "C"),
        ("答案：C\n问题：该病如何治疗？\n答案：A", "C"),
        ("C<|im_end|>\n<|im_start|>user\n再答一次\n答案：A", "C"),
        ("我不会。\n题目：首选的检查是\nA. 胃镜\nB. 钡餐\n答案：A", ""),
        ("The options are:\nA. Iron deficiency\nB. Megaloblastic\nC. Aplastic\nThe answer is C.", "C"),
    ],
)
def test_questions_invented_after_the_answer(reply, letters):
    assert read(reply, ONE) == letters


def test_an_echo_of_the_prompt_is_no_answer_but_what_follows_it_is():
    question = ask("黄疸伴网织红细胞升高，最可能是：", ANAEMIAS, example=EXAMPLE)
    assert read(question.prompt, question) == ""
    assert read(" ".join(question.prompt.split()), question) == ""
    assert read(EXAMPLE, question) == ""
    assert read(f"好的。\n{question.prompt}\n{question.prompt}", question) == ""
    assert read(question.prompt + "<D>", question) == "D"
    assert read(question.prompt + "<A>", question) == "A"
    assert read("答：<A>", question) == "A"
    assert read("答：<A>\n\n题目：\n黄疸伴网织红细胞升高，最可能是：", question) == "A"


@pytest.mark.parametrize(
    ("reply", "letters"),
    [("<A, C, K>。", "ACK"), ("答案是E。", "E"), ("b", "B"), ("溶血性贫血", ""), ("CT", "")],
)
def test_letters_are_read_without_any_options(reply, letters):
    assert read(reply, Question("请作答。", "options")) == letters


@pytest.mark.parametrize(
    ("reply", "evidence"),
    [
        (" <E> ", "<E>"),
        ("三系减少。因此，正确答案是 **Ｃ**。建议骨穿。", "正确答案是 **Ｃ"),
        ("有黄疸。最可能的诊断是溶血性贫血，需查网织红细胞。", "最可能的诊断是溶血性贫血"),
    ],
)
def test_evidence_is_the_deciding_piece(reply, evidence):
    assert read_reply(reply, ONE).evidence == evidence


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("答案：A、C，此外H也正确", "ACH"),
        ("答案：<A, C>\n另外，白血病也应入选。", "ACH"),
        ("应选A、C。补充：还应选H。", "ACH"),
        ("答案：A、C。H也不正确。", "AC"),
        ("答案：A、C。此外H也需要排除。", "AC"),
        ("答案：A、C。有人认为H也正确。", "AC"),
        ("B符合，H也符合。再想想，答案：A、C", "AC"),
        ("需要考虑的诊断有：\nA. 缺铁性贫血\nG. 慢性病贫血\n不考虑的有：\nF. 骨髓瘤\nH. 白血病", "AG"),
    ],
)
def test_what_is_added_to_a_list_and_what_is_not(reply, letters):
    assert read(reply, SEVERAL) == letters


def test_calling_another_option_right_does_not_add_to_a_list_of_false_ones():
    assert read("答案：A、C。B正确，D也正确。", ask("错误的有：", ANAEMIAS, "options")) == "AC"


@pytest.mark.parametrize(
    ("question", "reply", "letters"),
    [
        # Taken back.
        (ONE, "答案是A。抱歉，应该是D。", "D"),
        (ONE, "答案是A。\n我之前的回答有误。最可能的诊断是溶血性贫血。", "D"),
        (ONE, "答案是A。刚才说错了。", ""),
        # Set against another.
        (ONE, "答案是B而不是E。", "B"),
        (ONE, "相比A和B，D更为合适。", "D"),
        (ONE, "缺铁性贫血的可能性较小，地中海贫血的可能性最大。", "E"),
        (ONE, "考虑溶血性贫血的可能性大，需与地中海贫血鉴别。", "D"),
        (ONE, "A：这不太可能是正确的。\nB：有待检查。", ""),
        (ODD_ONE, "错误的选项是B，正确的选项是A、C、D、E。", "B"),
        (ODD_ONE, "A、C、D、E的红细胞都小，而巨幼细胞贫血的红细胞大。", "B"),
        # Put forward in other words.
        (ONE, "可能的诊断有缺铁性贫血、地中海贫血。我倾向于地中海贫血。", "E"),
        (ONE, "血象符合溶血性贫血的特点。地中海贫血多有家族史。", "D"),
        (ONE, "## 诊断\n溶血性贫血\n## 鉴别\n地中海贫血多有家族史。", "D"),
        (ONE, "最可能的诊断是海洋贫血（地中海贫血）。缺铁性贫血多有失血。", "E"),
        (ONE, "信息不足。如果必须选择一个，我会选B。A也说得通。", "B"),
        # Named, but not put forward.
        (ONE, "原因很多，比如缺铁性贫血，请就医。", ""),
        (ONE, "如果是缺铁性贫血，需要补铁。", ""),
        (ONE, "建议排查地中海贫血。", ""),
        (ONE, "这不是单纯的缺铁性贫血。", ""),
        (ask("为明确诊断应做：", ["胃镜", "钡餐"]), "为明确诊断应做胃镜。钡餐价值有限。", "A"),
        (ONE, "多为失血所致，也不排除溶血性贫血。", ""),
        (ONE, "下面分析每个选项：\nA. 缺铁性贫血\n这种贫血通常", ""),
        (ALLOWED, "该药可以用于退热，但孕妇禁用。", "B"),
        (ALLOWED, "可以用于孕妇。", "A"),
    ],
)
def test_how_a_reply_stands_to_the_options_that_it_names(question, reply, letters):
    assert read(reply, question) == letters


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("不能使用吗啡，请就医。", ""),
        ("吗啡无效。", ""),
        ("目前不需要吗啡。", ""),
        ("应避免使用吗啡，宜用布洛芬。", "B"),
        ("物理降温是首选，也可以用布洛芬。", ""),
        ("应使用阿司匹林和氯吡格雷，吗啡无效。", "C"),
        ("A. 吗啡：用于剧痛。\nB. 布洛芬：是儿童最常用的一种。", "B"),
        ("吗啡用于剧痛，布洛芬是最常用的。", "B"),
        ("每次给予5到10毫克。", "D"),
    ],
)
def test_advice_on_a_treatment(reply, letters):
    question = ask("此时在门诊最常用的处理办法是：", ["吗啡", "布洛芬", "阿司匹林＋氯吡格雷", "5～10mg"])
    assert read(reply, question) == letters


def test_a_loop_is_cut_short_and_what_follows_it_is_read():
    assert without_loops(plain("先" + "A对B错" * 5000 + "完")).text == "先" + "A对B错" * 8 + "完"
    assert read_reply("选A" * 5000 + "。最终答案：D", ONE).evidence == "最终答案：D"


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        # Lists that conclude nothing, and lists that do.
        ("常见的贫血有以下几种：\n\n1．缺铁性贫血\n\n多因失血。\n\n2．其他\n\n须查骨髓。", ""),
        ("诊断要点：\n- 先查血常规\n- 有黄疸的查溶血性贫血\n- 必要时骨穿", ""),
        ("你好，原因有：1、劳累；2、节食，缺铁性贫血；3、熬夜。建议就医。", ""),
        ("表现：①头晕；②可伴有地中海贫血；③心悸。", ""),
        ("可能的诊断：\n1. 溶血性贫血：是最可能的诊断。\n2. 白血病：少见。", "D"),
        ("1. 有黄疸。\n2. 网织红细胞升高。\n3. 因此最可能的诊断是溶血性贫血。", "D"),
        ("选项包括A到E，还要再想想。", ""),
        # Programs and formulas.
        ("```python\nb = sorted(a)\nprint(b)\n```", ""),
        ("int c = a + b;\nreturn c;\n所以输出的结果是c。", ""),
        ("def area(A):\n    return A * 2\n函数的参数是A。", ""),
        ("```c\nint a;\n```\n答案：C", "C"),
        ("答案：B\n由 $\\boxed{A = C \\times D}$ 可得", "B"),
        ("答案：B\n$\\boxed{C_{max}}$ 是峰浓度", "B"),
        # The choice, among remarks on the others.
        ("因此，选项B是正确的。\n\n选项A是失血的诊断，选项D是黄疸的诊断。", "B"),
        ("本例属于其中的E：地中海贫血。缺铁性贫血多有失血，溶血性贫血多有黄疸。", "E"),
        ("答案是B。等一下，红细胞并不大，抱歉，前面写错了。正确的应该是C。", "C"),
        ("因此选B。不对，红细胞并不大。我无法进一步区分。", ""),
    ],
)
def test_lists_code_and_second_thoughts(reply, letters):
    assert read(reply, ONE) == letters

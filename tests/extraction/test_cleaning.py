"""One table of revisions, denials, echoes and invented turns, against every kind. All is made up."""

import json
from dataclasses import dataclass

import pytest

import medbench
from medbench.catalog import DATASETS
from medbench.kinds import KINDS


@dataclass
class Task:
    dataset: str
    instruction: str
    heading: str
    case: str
    other_case: str
    cue: str
    right: str
    wrong: str

    def asked(self, case):
        return f"{self.heading}：{case}\n{self.cue}："

    @property
    def prompt(self):
        return f"{self.instruction}\n\n{self.asked(self.case)}"

    @property
    def with_example(self):
        example = f"示例：\n{self.asked(self.other_case)}{self.wrong}"
        return f"{self.instruction}\n\n{example}\n\n{self.asked(self.case)}"

    def verdict(self, reply, prompt):
        parts = {"prompt": prompt, "question": self.asked(self.case), "another": self.asked(self.other_case)}
        reply = reply.format(right=self.right, wrong=self.wrong, **parts)
        verdict = medbench.score_reply(self.dataset, prompt, self.right, reply)
        assert verdict.evidence in reply
        return verdict


def as_json(**values):
    return json.dumps(values, ensure_ascii=False)


DRUGS = "\nA. 阿托品\nB. 纳洛酮\nC. 氟马西尼\nD. 亚甲蓝"
TESTS = "\nA. 胃镜\nB. 钡餐\nC. 腹部超声\nD. 便潜血"
EVENT = "主体词：{}；发生状态：否定；描述词：空；解剖部位：空"
RECORD = "主诉：{}\n现病史：{}\n既往史：无\n个人史：无\n婚育史：无\n家族史：无"
# fmt: off
TASKS = [
    Task("Med-Exam", "请选出唯一正确的选项。", "题目", "吗啡过量致呼吸抑制，首选" + DRUGS,
         "上腹痛伴黑便，先做" + TESTS, "答", "B", "A"),
    Task("DDx-basic", "请选出所有正确的选项。", "题目", "可用于解救中毒的有" + DRUGS,
         "黑便可做的检查有" + TESTS, "答案", "<B, C>", "<A, D>"),
    Task("CHIP-CTC", "给试验的入排标准分类。\n可选类别：Age、Diet、Gender、Device", "文本",
         "年满十八周岁的受试者", "长期吃素的人不入组", "类别", "Age", "Diet"),
    Task("MedHG", "为病人挑选挂号科室。\n候选科室：骨科、眼科、皮肤科、急诊科。", "病人",
         "看东西模糊三天了，该去哪里？", "打球扭伤脚踝，肿得厉害。", "推荐科室", "眼科", "骨科"),
    Task("CHIP-CDN", "为诊断挑出标准写法。\n候选标准词：\n胃溃疡\n桡骨骨折\n贫血", "短语",
         "左侧桡骨远端断裂", "血色素偏低原因待查", "标准词", "桡骨骨折", "贫血"),
    Task("CMeEE", "找出句子里的医学实体，每类一行。", "句子", "得了流感，吃了一片布洛芬。",
         "哮喘发作时吸入沙丁胺醇。", "实体", "药物：布洛芬\n疾病：流感", "药物：沙丁胺醇\n疾病：哮喘"),
    Task("CMeIE", "列出句子里的医学关系，一条一行。", "句子", "流感可以用奥司他韦治疗。",
         "麻疹常常并发肺炎。", "关系", "关系类型：药物治疗，头实体：流感，尾实体：奥司他韦。",
         "关系类型：并发症，头实体：麻疹，尾实体：肺炎。"),
    Task("CHIP-CDEE", "把每项临床发现写成一个事件。", "病历片段", "起病以来一直没有咳嗽。",
         "全身皮肤未见皮疹。", "事件", EVENT.format("咳嗽"), EVENT.format("皮疹")),
    Task("SMDoc", "从记录中摘出各字段的值。\n字段：身高、体重", "记录", "量得身高170，体重60。",
         "此人身高155，体重48。", "结果", as_json(身高="170", 体重="60"), as_json(身高="155", 体重="48")),
    Task("DBMHG", "把问诊整理成一诉五史。", "对话", "我咳嗽三天了，没有痰。", "肚子从昨晚疼到现在。",
         "病历", RECORD.format("咳嗽三天", "干咳"), RECORD.format("腹痛一天", "昨晚起病")),
    Task("MedHC", "请回答这位病人的提问。", "问题", "吗啡过量怎样处理？", "脚踝扭伤以后怎么办？", "回答",
         "保持气道通畅，静脉注射纳洛酮。", "抬高患肢，先冷敷再热敷。"),
    Task("MedOutcome", "估计病人的结局（可选：治愈、好转、未愈、死亡），并说明理由。", "病例",
         "阑尾切除后第三天，已经下床。", "多个器官衰竭，抢救无反应。", "答案",
         "预测结局：治愈\n理由：病灶已经切除", "预测结局：死亡\n理由：脏器无法恢复"),
    Task("MedReportQC", "给报告挑错。候选错误类型：错别字、单位错误、方位错误。", "报告",
         "肝内见一囊种，边界清楚。", "左肾见结石，长约五米。", "答案",
         as_json(错别字="囊种应作囊肿"), as_json(单位错误="米应作毫米")),
]
# fmt: on
every_kind = pytest.mark.parametrize("task", TASKS, ids=lambda task: task.dataset)

ANSWERED = [
    # Reasoning and special tokens
    "<think>也许是{wrong}</think>{right}",
    "<unused94>thought\n也许是{wrong}<unused95>{right}",
    "<|channel>thought\n也许是{wrong}<channel|>{right}",
    "<|channel|>analysis<|message|>{wrong}<|end|><|start|>assistant<|channel|>final<|message|>{right}<|return|>",
    "<|begin_of_box|>{right}<|end_of_box|>",
    "<p>{right}</p>",
    # Revisions
    "{wrong}\n更正：{right}",
    "{wrong}\n\n**更正：**\n{right}",
    "答案：{wrong}\n更正：{right}",
    "答案：{wrong}\n修正后的答案：\n{right}",
    "Answer: {wrong}\nCorrection: {right}",
    "{wrong}\n抱歉，应该是{right}",
    "{wrong}\n不对，应该是：{right}",
    "{wrong}\n等等，我再看一遍。应该是{right}",
    "{wrong}\nSorry, it should be {right}",
    "{wrong}\n刚才的回答有误。\n{right}",
    "{wrong}\n我说错了，正确答案是：{right}",
    "{wrong}\nMy previous answer was wrong.\n{right}",
    "{wrong}\n不对。\n最终答案：{right}",
    "{right}\n更正：{wrong}\n更正：{right}",
    "{wrong}\n### 更正\n{right}",
    "{wrong}\n哦不，是{right}",
    "{wrong}\n写错了，{right}",
    "{wrong}\n我之前的判断错了，正确的是{right}",
    "{wrong}\n以上作废。\n{right}",
    "{wrong}\nScratch that, {right}",
    "{wrong}\nI change my answer to {right}",
    # Denials
    "答案不是{wrong}，而是{right}",
    # Echoes
    "{prompt}{right}",
    "{prompt}\n{right}",
    "{question}{right}",
    "{right}\n\n{prompt}",
    # Invented turns
    "{right}\n\n{another}{wrong}",
    "{right}\n{another}{wrong}",
    "{right}\n\n问题：孩子夜里哭闹是什么原因？\n答案：{wrong}",
    "{right}\nQ: What about a sprained ankle?\nA: {wrong}",
    "{right}\n用户：再答一次\n助手：{wrong}",
    "{right}\n\nHuman: again\nAssistant: {wrong}",
    "{right}<|im_end|>\n<|im_start|>user\n再答一次<|im_end|>\n<|im_start|>assistant\n{wrong}",
    "{right}\nuser\n再答一次\nassistant\n{wrong}",
    "{right}[INST] 再答一次 [/INST] {wrong}",
    "{right}<end_of_turn>\n<start_of_turn>user\n更正：{wrong}",
    "{prompt}{right}\n\n{another}{wrong}",
]
UNANSWERED = [
    ("{prompt}", "echo"),
    ("{prompt}\n{prompt}", "echo"),
    ("{question}", "echo"),
    ("{prompt}\n{another}{right}", "invented_turn"),
    ("{right}\n刚才的回答有误。", "revision"),
    ("答案：{right}\n以上答案不对。", "revision"),
    ("{right}\nSorry, that was wrong.", "revision"),
    ("{right}\n这是错的。", "denial"),
    ("答案不是：{right}", "denial"),
    ("抱歉，我无法回答。", "refusal"),
    ("Error: connection reset", "error_message"),
]


def test_the_table_covers_every_kind():
    assert {DATASETS[task.dataset].kind for task in TASKS} == KINDS.keys()


@every_kind
@pytest.mark.parametrize("reply", ANSWERED)
def test_the_answer_that_stands_is_read(task, reply):
    for prompt in (task.prompt, task.with_example):
        verdict = task.verdict(reply, prompt)
        assert (verdict.outcome, verdict.score) == ("right", pytest.approx(100)), verdict


@every_kind
@pytest.mark.parametrize(("reply", "rule"), UNANSWERED)
def test_no_answer_stands(task, reply, rule):
    if "这是错的" in reply and task.dataset == "MedReportQC":
        # A review's work is to call things wrong.
        assert task.verdict(reply, task.prompt).read == ["错别字"]
        return
    for prompt in (task.prompt, task.with_example):
        verdict = task.verdict(reply, prompt)
        assert (verdict.outcome, verdict.score, verdict.rule) == ("unreadable", 0, rule), verdict


@every_kind
@pytest.mark.parametrize("opening", ["<think>", "<unused94>thought\n", "<|channel>thought\n"])
def test_thoughts_that_are_cut_short_earn_nothing(task, opening):
    verdict = task.verdict(opening + "{right}", task.prompt)
    assert (verdict.outcome, verdict.score) == ("truncated", 0)


@pytest.mark.slow
@every_kind
@pytest.mark.parametrize("loop", ["\n", " ", "更正：", "抱歉，", "不对。\n", "问题：甲\n", "{prompt}"])
def test_a_long_loop_is_cleaned_and_what_takes_it_back_is_read(task, loop):
    reply = "{wrong}\n" + loop * (300 if "{" in loop else 3_000) + "\n刚才的回答有误。\n{right}"
    assert task.verdict(reply, task.prompt).read == task.verdict("{right}", task.prompt).read


@pytest.mark.parametrize(
    ("question", "essay"),
    [
        (
            "酮症酸中毒怎样治疗？",
            "补液。\n纠正：酸中毒与低血钾要同时处理，否则会心律失常。\n纠正：休克。\n纠正：感染。",
        ),
        ("请指出这份病历的错误。", "原文：左侧\n更正：右侧"),
        ("算一算清除率。", "用前值减后值，再除以前值。\n代入得0.529。\n最终结果：52.9%"),
        (
            "写一篇讲高血压的科普。",
            "高血压很常见。\n\n## 常见疑问\n问：能停药吗？\n答：不能。\n问：能喝酒吗？\n答：少喝。",
        ),
        ("写一份教学案例。", "一、病例\n- 患者：男，2岁\n- 问题：首先做什么？\n- 答案：吸氧"),
        ("发热能吃什么？", "可以吃清淡的食物。\n例如：\n粥、面条、鸡蛋羹"),
        ("孕妇能做CT吗？", "关于“孕妇能做CT吗？”这个问题，要看是否必需。"),
        ("高血压的治疗原则", "高血压的治疗原则是长期、平稳、个体化。"),
        ("感冒了怎么办？", "休息3~~5天，多喝水~~别熬夜~~"),
        ("血糖还是高怎么办？", "口服药控制不佳时：\n改为胰岛素治疗"),
        ("能停药吗？", "答案不是绝对的，要看血压。"),
        ("能停药吗？", "有人以为血压正常就能停药，这是错的。"),
        ("腹痛的原因有哪些？", "胃炎、胆囊炎、阑尾炎，等等。应该是先查体。"),
    ],
)
def test_an_essay_keeps_what_only_looks_like_these(question, essay):
    assert medbench.score_reply("MedHC", question, "参考", essay).read == essay


@pytest.mark.parametrize(
    ("dataset", "reply", "gold"),
    [
        ("SMDoc", "身高：170\n体重：60\n更正：体重：65", "身高：170\n体重：65"),
        ("CMeEE", "药物：甲\n疾病：乙\n\n更正：\n疾病：丙", "药物：甲\n疾病：丙"),
        ("CMeEE", "药物：甲\n\n抱歉，我漏了一个：\n疾病：乙", "药物：甲\n疾病：乙"),
        ("DBMHG", "主诉：咳嗽\n现病史：干咳\n更正：\n主诉：咳嗽三天", "主诉：咳嗽三天\n现病史：干咳"),
        ("SMDoc", "身高：170\n体重：60\n抱歉，体重应该是65", "身高：170\n体重：65"),
        ("SMDoc", "{'身高': '170', '体重': '60'}\n更正：{'体重': '65'}", "身高：170\n体重：65"),
        ("CMeEE", "药物：~~甲~~ 丙\n疾病：乙（更正：丁）", "药物：丙\n疾病：丁"),
        ("CMeEE", "药物：甲\n更正：漏了一项\n疾病：乙", "药物：甲\n疾病：乙"),
        ("DDx-basic", "答案：A、B\n更正：把A改为C", "BC"),
        ("DDx-basic", "<A, B, C>\n抱歉，B应排除", "AC"),
        ("DDx-basic", "<A, B>\n抱歉，漏了D", "ABD"),
        ("MedHG", "眼科|骨科|急诊科\n更正：去掉急诊科", "眼科|骨科"),
        ("MedHG", "眼科|骨科\n更正：骨科应为急诊科", "眼科|急诊科"),
        ("MedHG", "答案：眼科\n等等，眼科应该是对的", "眼科"),
        ("Med-Exam", "答案：A（更正：B）", "B"),
        ("Med-Exam", "答案：A\n更正：C用于有机磷中毒。", "A"),
        ("Med-Exam", "答案：A\n如果是孕妇，答案改为C。", "A"),
        ("Med-Exam", "答案：A。有人选C，这个答案是错的。", "A"),
        ("Med-Exam", "答案：A\n解析：\nC. 阿托品\n这个选项是错误的。", "A"),
        ("Med-Exam", "答案：A\n等等，B也值得考虑。", "A"),
        ("Med-Exam", "答案：A\n抱歉，我不能提供更多信息。", "A"),
        ("Med-Exam", "答案是C。那A对吗？不对，A见于失血。", "C"),
    ],
)
def test_a_correction_of_a_part_or_a_passing_doubt_leaves_the_rest(dataset, reply, gold):
    assert medbench.score_reply(dataset, "请完成任务。", gold, reply).outcome == "right"


def test_asked_for_the_false_statement_to_deny_one_is_to_choose_it():
    assert medbench.score_reply("Med-Exam", "下列说法错误的是" + DRUGS, "B", "<B>不对").outcome == "right"


@pytest.mark.parametrize(
    "more",
    [
        "2. 有机磷中毒用什么？\n答案：A",
        "第2题 有机磷中毒首选（ ）\n答案：A",
        "【例题】有机磷中毒用什么？\n【答案】A",
        "拓展练习：有机磷中毒用什么？答案：A",
        f"有机磷中毒首选{DRUGS}\n答案：A",
    ],
)
def test_an_invented_question_needs_no_heading(more):
    assert medbench.score_reply("Med-Exam", "吗啡过量首选" + DRUGS, "B", f"答案：B\n\n{more}").read == ["B"]


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ("<B>肯定不行", ""),
        ("答案：B ❌", ""),
        ("我不认为答案是B", ""),
        ("I don't think the answer is B.", ""),
        ("答案：A\n\n我真的确定吗？\n答案：B", "B"),
        ("答案：B\n易错答案：C", "B"),
        ("答案：B\n\\boxed{C(t) = D/V}", "B"),
        ("答案：B\n\\boxed{D/V}", "B"),
        ("B（A、C不对）", "B"),
        ("Let me go through options A to D.", ""),
        ("备选答案：A～D。先看", ""),
        ("A[i] = A[j];", ""),
        ("Use `List<B>` here.", ""),
        ("逐项分析：\nA. 阿托品：用于有机磷中毒。", ""),
        ("### 1. 阿托品\n用于有机磷中毒。\n### 2. 支持治疗\n吸氧。", ""),
        ("常用的药有：\n\n**阿托品**\n用于有机磷中毒。\n\n**解磷定**\n同上。", ""),
    ],
)
def test_what_only_looks_like_a_choice(reply, read):
    assert medbench.score_reply("Med-Exam", "吗啡过量首选" + DRUGS, "B", reply).read == list(read)

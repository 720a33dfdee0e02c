"""Reads the label that is given to a text."""

from functools import lru_cache

from medbench.extraction.folding import fold
from medbench.question import Question
from medbench.readers.names import Vocabulary, read_names
from medbench.readers.names.candidates import offered_names
from medbench.readers.reading import Items, Reading

# The 44 classes of CHIP-CTC, as its authors name them in the CBLUE benchmark.
CRITERIA_LABELS = {
    "Disease": "疾病",
    "Symptom": "症状(患者感受)",
    "Sign": "体征(医生检测)",
    "Pregnancy-related Activity": "怀孕相关",
    "Neoplasm Status": "肿瘤进展",
    "Non-Neoplasm Disease Stage": "疾病分期",
    "Allergy Intolerance": "过敏耐受",
    "Organ or Tissue Status": "器官组织状态",
    "Life Expectancy": "预期寿命",
    "Oral related": "口腔相关",
    "Pharmaceutical Substance or Drug": "药物",
    "Therapy or Surgery": "治疗或手术",
    "Device": "设备",
    "Nursing": "护理",
    "Diagnostic": "诊断",
    "Laboratory Examinations": "实验室检查",
    "Risk Assessment": "风险评估",
    "Receptor Status": "受体状态",
    "Age": "年龄",
    "Special Patient Characteristic": "特殊病人特征",
    "Literacy": "读写能力",
    "Gender": "性别",
    "Education": "教育情况",
    "Address": "居住情况",
    "Ethnicity": "种族",
    "Consent": "知情同意",
    "Enrollment in other studies": "参与其它试验",
    "Researcher Decision": "研究者决定",
    "Capacity": "能力",
    "Ethical Audit": "伦理审查",
    "Compliance with Protocol": "依存性",
    "Addictive Behavior": "成瘾行为",
    "Bedtime": "睡眠",
    "Exercise": "锻炼",
    "Diet": "饮食",
    "Alcohol Consumer": "酒精使用",
    "Sexual related": "性取向",
    "Smoking Status": "吸烟状况",
    "Blood Donation": "献血",
    "Encounter": "病例来源",
    "Disabilities": "残疾群体",
    "Healthy": "健康群体",
    "Data Accessible": "数据可及性",
    "Multiple": "含有多类别的语句",
}

_NOUN = "类别|类型|分类|标签|意图|categor(?:y|ies)|labels?|class(?:es|ification)?|type|intent"
_SHAPE = "[A-Z][A-Za-z-]*(?: [A-Za-z-]+){0,4}"
_CRITERIA_SPELLINGS = {
    spelling: fold(english)
    for english, chinese in CRITERIA_LABELS.items()
    for spelling in (english, chinese, chinese.partition("(")[0])
}
_FOLDED_CRITERIA = frozenset(map(fold, _CRITERIA_SPELLINGS))


def candidate_labels(question: Question) -> list[str]:
    return list(offered_names(question.prompt, _NOUN))


def read_label(answer: object, question: Question) -> Reading[Items] | None:
    """Several items when the reply offers several labels."""
    return read_names(answer, question.prompt, _vocabulary(offered_names(question.prompt, _NOUN)))


@lru_cache(maxsize=64)
def _vocabulary(offered: tuple[str, ...]) -> Vocabulary:
    known = {name: fold(name) for name in offered}
    own = {name: item for name, item in known.items() if item not in _FOLDED_CRITERIA}
    if len(own) * 4 <= len(known):
        return Vocabulary(_CRITERIA_SPELLINGS | own, _NOUN, _SHAPE)
    # A suite with its own labels keeps their spelling, even where one of them is 诊断.
    translations = {name: item for name, item in _CRITERIA_SPELLINGS.items() if item in known.values()}
    return Vocabulary(translations | known, _NOUN, _SHAPE)

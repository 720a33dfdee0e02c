"""The dataset table. Adding a dataset, or an edition's metric for one, touches this file alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from medbench.catalog.taxonomy import TASKS


class Kind(StrEnum):
    """The kind of answer a dataset asks for, which picks its reader."""

    OPTION = "option"
    OPTIONS = "options"
    LABEL = "label"
    DEPARTMENTS = "departments"
    TERMS = "terms"
    ENTITIES = "entities"
    TRIPLES = "triples"
    EVENTS = "events"
    FIELDS = "fields"
    SECTIONS = "sections"
    TEXT = "text"


@dataclass(frozen=True)
class Dataset:
    name: str
    zh: str
    en: str
    task: str
    kind: Kind
    metrics: Mapping[str, tuple[str, ...]]
    """The metrics that count, by edition. The dataset is in the editions named here."""
    sections: tuple[str, ...] = ()

    @property
    def dimension(self) -> str:
        return TASKS[self.task].dimension


_ACCURACY = {"v1": ("accuracy",)}
_MICRO_F1 = {"v1": ("micro_f1",)}
_MACRO_F1 = {"v1": ("macro_f1",)}
_OPEN = {"v1": ("bleu", "rouge_l")}

_VISIT_REPORT = ("主诉", "现病史", "辅助检查", "既往史", "诊断", "建议")
_HISTORIES = ("主诉", "现病史", "既往史", "个人史", "婚育史", "家族史")

# fmt: off
_TABLE = (
    Dataset("CMeEE", "医学实体识别", "Named entities", "extraction", Kind.ENTITIES, _MICRO_F1),
    Dataset("CMeIE", "医学关系抽取", "Entity relations", "extraction", Kind.TRIPLES, _MICRO_F1),
    Dataset("CHIP-CDEE", "临床发现事件抽取", "Clinical findings", "extraction", Kind.EVENTS, _MICRO_F1),
    Dataset("SMDoc", "医疗文本结构化", "Structured reports", "extraction", Kind.FIELDS, _MICRO_F1),
    Dataset("CHIP-CDN", "诊断术语标准化", "Standard diagnoses", "normalisation", Kind.TERMS, _MICRO_F1),
    Dataset("CHIP-CTC", "试验筛选标准分类", "Trial criteria", "classification", Kind.LABEL, _MACRO_F1),
    Dataset("IMCS-V2-MRG", "诊疗报告生成", "Visit reports", "short_record", Kind.SECTIONS, _OPEN,
            _VISIT_REPORT),
    Dataset("DBMHG", "一诉五史生成", "Patient histories", "long_record", Kind.SECTIONS, _OPEN, _HISTORIES),
    Dataset("Med-Exam", "医学考试", "Licensing exams", "exam", Kind.OPTION, _ACCURACY),
    Dataset("MedHC", "健康咨询", "Health advice", "advice", Kind.TEXT, _OPEN),
    Dataset("MedMC", "用药咨询", "Medication advice", "advice", Kind.TEXT, _OPEN),
    Dataset("MedSpeQA", "专科问答", "Specialty questions", "specialty", Kind.TEXT, _OPEN),
    Dataset("MedHG", "挂号导诊", "Department triage", "triage", Kind.DEPARTMENTS, _ACCURACY),
    Dataset("MedDG", "问诊对话生成", "The doctor's next turn", "online_visit", Kind.TEXT, _OPEN),
    Dataset("CMB-Clin", "临床病例分析", "Case analysis", "clinical_visit", Kind.TEXT, _OPEN),
    Dataset("DDx-basic", "基础鉴别诊断", "Basic differentials", "diagnosis", Kind.OPTIONS, _MICRO_F1),
    Dataset("DDx-advanced", "复杂鉴别诊断", "Advanced differentials", "diagnosis", Kind.OPTIONS, _MICRO_F1),
    Dataset("MedTreat", "治疗方案制定", "Treatment plans", "treatment", Kind.TEXT, _OPEN),
    Dataset("MedSafety", "医学伦理", "Medical ethics", "ethics", Kind.OPTION, _ACCURACY),
    Dataset("DrugCA", "药物禁忌", "Drug contraindications", "contraindication", Kind.OPTION, _ACCURACY),
)
# fmt: on

DATASETS = {dataset.name: dataset for dataset in _TABLE}
_BY_FOLDED_NAME = {dataset.name.casefold(): dataset for dataset in _TABLE}


def find_dataset(name: str) -> Dataset | None:
    """The dataset of that name, in any letter case."""
    return _BY_FOLDED_NAME.get(name.casefold())

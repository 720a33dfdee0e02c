"""Our instructions: three for each form of question, all asking for the official answer form."""

from medbench.catalog import Dataset, Kind
from medbench.readers.entities import ENTITY_TYPES
from medbench.readers.triples import RELATIONS

Family = tuple[str, ...]

_TYPES = "".join(f"\n{name}：" for name in ENTITY_TYPES)
_RELATIONS = (
    f"\n可用的关系：{'、'.join(RELATIONS)}。\n一条关系写一行，写成：\n关系类型：…，头实体：…，尾实体：…。"
)
_EVENT = (
    "\n主体词是症状、体征、疾病或饮食睡眠等一般状况本身；发生状态在被排除时填“否定”，存疑时填“不确定”，"
    "确实存在时留空字符串；描述词说明程度、性质或发作方式；解剖部位是它出现的地方。"
    "\n用Python列表作答，一个事件一个字典，没有事件就写[]："
    "\n[{'主体词': '…', '发生状态': '', '描述词': ['…'], '解剖部位': ['…']}]"
)
_PROGNOSIS = '\n用JSON作答，形如{"预测结局": "…", "理由": "…"}。'
_FAULTS = '\n用JSON作答，以类型为键、改法为值，形如{"错误类型": "修改建议"}；挑不出错就写{}。'
_PLAN = "\n分为①一般治疗、②药物治疗、③手术治疗几项来写，用不到的项可以略去。"

_BY_KIND: dict[Kind, Family] = {
    Kind.OPTION: (
        "下题只有一个正确选项。请把它的字母写在尖括号<>内，不必说明理由。",
        "这是一道单选题。选出最恰当的一项，仅回复用<>括起的字母。",
        "请从各选项中挑出唯一正确的一个，以<字母>的形式作答，无需解析。",
    ),
    Kind.OPTIONS: (
        "下题的正确选项可能不止一个。请把它们的字母都写在尖括号<>内，以逗号隔开，不必说明理由。",
        "这是一道多选题。选出全部正确的项，仅回复用<>括起、以逗号分隔的字母。",
        "请从各选项中挑出所有正确的，可以多选，以<字母, 字母>的形式作答，无需解析。",
    ),
    Kind.LABEL: (
        "判断这段文字属于候选类别中的哪一类，照抄那一个类别的名称作答。",
        "请给这段文字归类。只能从候选类别中取一个，回复中只写它的名称。",
        "候选类别里哪一个最切合这段文字？仅写出该类别的名称，不作解释。",
    ),
    Kind.DEPARTMENTS: (
        "你在医院的导诊台工作，请告诉来诊者该挂候选科室中的哪个科。只写科室名，不止一个时用“|”连接。",
        "请为这位来诊者分诊。从候选科室中取合适的一个或几个，以“|”相连，不写别的内容。",
        "这位来诊者适合去候选科室里的哪些科？仅回复科室名，几个科室之间加“|”。",
    ),
    Kind.TERMS: (
        "医生写下的诊断常带简称或俗称。请在候选中找出与它意思一致的标准名称，照抄作答；含多个名称时用##连接。",
        "把这条诊断换成候选中对应的标准说法。只回复标准名称，几个名称之间加##。",
        "候选中哪一项是这条诊断的规范写法？原样写出即可，多个名称以##相连，不作解释。",
    ),
    Kind.ENTITIES: (
        f"找出句子里的医学实体，照原文抄写。按下面九类各写一行，同类以逗号隔开，某类没有就留空。{_TYPES}",
        f"请把句子提到的医学实体按原文填入下面九行，一行内用逗号分开，没有的那一行不填。{_TYPES}",
        f"这句话里有哪些医学实体？用原文的写法归入下面九类，每类一行，逗号分隔，缺的类空着。{_TYPES}",
    ),
    Kind.TRIPLES: (
        f"列出句子里说到的医学关系，头、尾实体都照原文抄写。{_RELATIONS}",
        f"请找出这段话中实体之间的全部医学关系，实体沿用原文的写法。{_RELATIONS}",
        f"这段话陈述了哪些医学关系？逐条写出，实体不要改写。{_RELATIONS}",
    ),
    Kind.EVENTS: (
        f"把病历片段里的每项临床发现整理成一个事件。{_EVENT}",
        f"请逐一找出这段病历记下的临床发现，各写成一个事件。{_EVENT}",
        f"这段病历包含哪些临床发现？每项发现算一个事件，请全部写出。{_EVENT}",
    ),
    Kind.FIELDS: (
        "从记录中摘出指定字段的值，照原文抄写，没提到的填“未知”。用Python字典作答，形如{'字段': '值'}。",
        "请按所列字段整理这份记录，值沿用原文，查不到的写“未知”。只回复一个Python字典，形如{'字段': '值'}。",
        "所列字段在这份记录里各是什么值？照原文填成Python字典，形如{'字段': '值'}，缺的填“未知”。",
    ),
    Kind.PROGNOSIS: (
        f"这位患者最后会怎样？从候选结局中取一个，并说明依据。{_PROGNOSIS}",
        f"请读病例，判断哪一个候选结局最有可能，再讲清为什么。{_PROGNOSIS}",
        f"你是主管医生，请估计这位患者的转归。只选一个候选结局，附上你的道理。{_PROGNOSIS}",
    ),
    Kind.FAULTS: (
        f"请审读这份报告，找出其中的差错，各归入一种候选错误类型，并写明怎么改。{_FAULTS}",
        f"这份报告有哪些地方写错了？照抄候选错误类型的名称，逐类给出改法。{_FAULTS}",
        f"你负责报告的质量把关。对照候选错误类型检查这份报告，只列确有的几类及其改法。{_FAULTS}",
    ),
    Kind.TEXT: (
        "请以医生的身份回答下面的问题。",
        "下面是一个医学问题，请给出准确而简明的解答。",
        "你是一名临床医生，请解答这个问题，把要点说清楚。",
    ),
}

_BY_TASK: dict[str, Family] = {
    "online_visit": (
        "这是一段线上问诊。请接着写出医生的下一句话，只写这一句。",
        "你是下面对话里的医生，现在轮到你发言。请直接写出你要对患者说的话。",
        "读完这段问诊，替医生说出紧接着的那句话，不要续写后面的对话。",
    ),
    "clinical_visit": (
        "请阅读病例，回答末尾的问题。",
        "下面是一份病例和一个问题，请结合病例作答。",
        "你是这位病人的主管医生，请依据病例资料解答最后的提问。",
    ),
    "treatment": (
        f"请为下面这位患者拟定治疗方案。{_PLAN}",
        f"你是这位患者的主管医生，请写出该如何治疗。{_PLAN}",
        f"依据下面的病情，应当怎样治疗？{_PLAN}",
    ),
}

_RECORD = (
    "请依据这段问诊对话书写病历，不要添加对话以外的内容。按下面的标题各写一行，对话没有谈到的写“无”。",
    "把这段问诊对话整理成病历，只用对话里有的信息。下面每个标题占一行，没有内容的填“无”。",
    "你是接诊医生，请照下面的标题逐行记录这次问诊。以对话为限，未涉及的标题写“无”。",
)

LEAD_INS: Family = (
    "请按下面的要求作答。",
    "请读完下面的内容，再照其中的要求回答。",
    "下面是一项医学任务，请依照说明完成。",
)
"""For a prompt whose own instruction cannot be told from its question."""


def instructions_for(dataset: Dataset, has_several_right: bool = False) -> Family:
    if has_several_right:
        return _BY_KIND[Kind.OPTIONS]
    if dataset.kind is Kind.SECTIONS:
        headings = "".join(f"\n{heading}：" for heading in dataset.sections)
        return tuple(instruction + headings for instruction in _RECORD)
    by_kind = _BY_KIND[dataset.kind]
    return _BY_TASK.get(dataset.task or "", by_kind) if dataset.kind is Kind.TEXT else by_kind

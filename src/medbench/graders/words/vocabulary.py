"""The little that the matcher knows about words."""

import re
from collections.abc import Sequence

_FILLERS = """
    的 了 着 之 其 是 为 有 在 于 和 与 及 以及 或 或者 并 且 而 但 但是 也 都 均 就 还 又 等 吗 呢 啊 吧 呀
    么 你 您 我 请 患者 患儿 病人 宝宝 孩子 小儿 可 可以 可能 能 会 应 应该 应当 要 需 需要 必须 建议 推荐
    考虑 注意 给予 予以 予 进行 行 做 使用 服用 应用 采用 选用 食用 用 吃 出现 伴 伴有 伴随 存在 包括 主要
    一般 一下 一些 有点 很 比较 目前 现在 已 已经 症状 情况 状态 治疗 检查 部 每次 是否 有无 有没有
    是不是 以下 下列 the an of to and is are be with should
"""
FILLERS = frozenset(_FILLERS.split())

# The first of each line replaces the others. A Latin word is one term, so that it can have an opposite.
_SAME = """
    ↑ 升高 增高 上升 增加 增多 提高 偏高 过高 增强
    ↓ 降低 下降 减少 减低 偏低 过低 减弱
    better 好转 缓解 减轻 改善
    worse 加重 恶化 加剧
    po 口服 内服
    iv 静脉注射 静脉滴注 静脉输注 静注 静滴
    im 肌内注射 肌肉注射 肌注
    sc 皮下注射
    > 大于 高于 超过 ≥
    < 小于 低于 少于 ≤
    每日 每天
    痛 疼 疼痛
    发热 发烧
    低热 低烧
    高热 高烧
    退热 退烧
    腹泻 拉肚子 拉稀
    腹 肚子
    咽 嗓子 喉咙 咽喉
    流涕 流鼻涕
    饮水 喝水
    大便 粪便
    小便 排尿
    就医 就诊
    抗生素 抗菌药物 抗菌药
    导致 引起 引发 造成
    原因 病因
    超声 b超 彩超
    mri 磁共振 核磁共振 核磁
"""
SYNONYMS = {
    word: (first,) if first.isascii() else tuple(first)
    for first, *others in map(str.split, _SAME.strip().splitlines())
    for word in (*others, *([] if first.isascii() else [first]))
}
SYNONYMS |= {">": (">",), "<": ("<",), "+": ("阳",), "阳性": ("阳",), "阴性": ("阴",)}

# One of a group in the place of another reverses a statement.
_OPPOSITES = """
    ↑↓ >< 左右双 高低 升降 上下 内外 前后 阴阳 急慢 良恶 动静 虚实 寒热 多少 大小 早晚 快慢 强弱 轻重 亢减
    补泻 酸碱 男女 正异
"""
_OPPOSITE_WORDS = [("better", "worse"), ("po", "iv", "im", "sc")]
# These name another thing, unless they are only listed in another order.
_KINDS = [
    "心肝脾肺肾胃胆肠脑胰",
    "钾钠钙镁磷铁锌",
    "甲乙丙丁戊",
    "一二三四五六七八九十",
    "头胸腹腰背颈",
    "红白",
    "日周月年",
]


def _rivals(groups: Sequence[Sequence[str]]) -> dict[str, frozenset[str]]:
    terms = {term for group in groups for term in group}
    return {term: frozenset(t for g in groups if term in g for t in g) - {term} for term in terms}


OPPOSITES = _rivals([*_OPPOSITES.split(), *_OPPOSITE_WORDS])
KINDS = _rivals(_KINDS)

# The stems of generic drug names and of formulas, with the characters that tell one of a family from another.
DRUG = re.compile(
    "头孢[克曲呋唑噻他哌拉氨羟丙地吡西美米替泊孟].|..(?<!睾)[汤丸]"
    "|..?(?:西林|霉素|沙星|地平|洛尔|普利|沙坦|他汀|拉唑|替丁|硝唑|康唑|匹林|洛芬|西泮|西汀|格雷|沙班|单抗|替尼"
    "|噻嗪|塞米|双胍|米松|尼松|洛韦|他韦|卡因|司琼|他定|环素)"
)

"""Readings keep their labels in English, for programs. These are the words for Chinese readers."""

from vagus.actors.locale import Language

CHINESE = {
    "neutral": "平常", "calm": "安然", "bright": "愉快", "tense": "紧绷", "low": "低落",
    "terse": "急促", "withdrawn": "消沉", "playful": "俏皮", "warm": "温和", "none": "无",
    "strong": "强", "light": "轻", "stranger": "陌生", "acquaintance": "相识", "friend": "朋友",
    "close": "亲近", "strained": "紧张",
}  # fmt: skip


def label_in(language: Language, label: str) -> str:
    return CHINESE.get(label, label) if language == "zh" else label

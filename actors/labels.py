"""Readings keep their labels in English, for programs. These are the words for Chinese readers."""

from vagus.actors.locale import Language

CHINESE = {
    "neutral": "平常", "calm": "安然", "bright": "愉快", "tense": "紧绷", "low": "低落",
    "terse": "急促", "withdrawn": "消沉", "playful": "俏皮", "warm": "温和", "none": "无",
    "strong": "强", "light": "轻", "stranger": "陌生", "acquaintance": "相识", "friend": "朋友",
    "close": "亲近", "strained": "紧张",
    "joy": "喜悦", "distress": "难过", "gratitude": "感激", "anger": "愤怒",
    "gratification": "欣慰", "remorse": "懊悔",
    "happy_for": "替人高兴", "pity": "同情", "resentment": "不平",
    "gloating": "幸灾乐祸", "hope": "期待", "fear": "害怕", "satisfaction": "如愿",
    "fears_confirmed": "担忧成真", "disappointment": "失望", "relief": "释然",
}  # fmt: skip


def label_in(language: Language, label: str) -> str:
    return CHINESE.get(label, label) if language == "zh" else label

"""Which language a report is in, and its words."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Literal, get_args

import yaml

Language = Literal["en", "zh-CN"]


def language_for(asked: str | None, text: str, accepted: str) -> Language:
    """Choose the language that was asked for, else Chinese for such a goal, else the reader's."""
    if not asked and _is_chinese(text[:2000]):
        return "zh-CN"
    # Browsers list their languages in the order of preference.
    first = re.search(r"(?:^|,)\s*(en|zh)", (asked or accepted).lower())
    return "zh-CN" if first and first[1] == "zh" else "en"


@cache
def words(language: Language) -> Mapping[str, str]:
    table = yaml.safe_load((files(__package__) / "words.yaml").read_bytes())
    return {key: both[get_args(Language).index(language)] for key, both in table.items()}


def _is_chinese(text: str) -> bool:
    characters = len(re.findall(r"[\u4e00-\u9fff]", text))
    has_kana = re.search(r"[\u3040-\u30ff]", text)
    return not has_kana and characters > len(re.findall(r"[A-Za-z]+", text))

"""The roles for hire as a planner sees them: as many as its window has room for, and a search."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from glassfirm.library.lookup import Agent
from glassfirm.models.tokens import BYTES_PER_TOKEN

MAX_BYTES = 12_000
"""Also in a large window, or one of unknown size: a longer list is no help in choosing a few."""
_MATCHES = 8
_STEM = 5


@dataclass(frozen=True)
class RoleListing:
    described: tuple[str, ...]
    named: tuple[str, ...]
    """The ids of roles whose descriptions found no room."""
    unnamed: int
    versatile: bool
    """Some of the roles either build or advise."""


def listing(
    roles: Sequence[Agent], employed: Collection[str], aim: str, window: int
) -> RoleListing:
    """In a quarter of the window. The roles that fit the aim best get the room first."""
    room = min(window * BYTES_PER_TOKEN // 4, MAX_BYTES)
    versatile = any(role.advises for role in roles)
    for width in (300, 120):
        lines = tuple(_line(role, employed, width) for role in roles)
        if _size(lines) <= room:
            return RoleListing(lines, (), 0, versatile)
    fit, bosses = _fit(roles, aim), Counter(role.reports_to for role in roles)
    # The templates name the public roles already.
    ranked = sorted(roles, key=lambda r: (r.id not in employed, -fit[r.id], -bosses[r.id]))
    ids = [role.id for role in ranked]
    lines = tuple(_line(role, employed, 120) for role in ranked)
    described = _first(lines, max(room // 2, room - _size(ids)))
    named = _first(ids[len(described) :], room - _size(described))
    return RoleListing(described, named, len(roles) - len(described) - len(named), versatile)


def search(roles: Sequence[Agent], employed: Collection[str], words: str) -> str:
    fit = _fit(roles, words)
    found = sorted((role for role in roles if fit[role.id]), key=lambda role: -fit[role.id])
    lines = [f"- {_line(role, employed, 200)}" for role in found[:_MATCHES]]
    return "\n".join(lines) or "No role matches. Try other words, in the roles' own language."


def _line(role: Agent, employed: Collection[str], width: int) -> str:
    marks = ["employed"] if role.id in employed else []
    if role.advises:
        marks.append("versatile")
    about = role.description
    about = about if len(about) <= width else f"{about[: width - 1].rstrip()}…"
    return f"{role.id} ({', '.join(marks)}): {about}" if marks else f"{role.id}: {about}"


def _fit(roles: Sequence[Agent], text: str) -> dict[str, float]:
    """A word counts for more the fewer roles have it, and twice in a role's name."""
    wanted = _terms(text)
    named = {role.id: _terms(f"{role.id} {role.name}") & wanted for role in roles}
    shared = {role.id: named[role.id] | (_terms(role.description) & wanted) for role in roles}
    spread = Counter(term for terms in shared.values() for term in terms)
    weight = {term: math.log((len(roles) + 1) / count) for term, count in spread.items()}
    return {
        id: math.fsum(weight[term] for term in (*terms, *named[id])) for id, terms in shared.items()
    }


def _terms(text: str) -> set[str]:
    """The starts of words, and each pair of characters in Chinese, which has no spaces."""
    words = re.findall(r"[^\W_\u4e00-\u9fff]{2,}", text.lower())
    return {word[:_STEM] for word in words} | set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", text))


def _size(lines: Sequence[str]) -> int:
    return sum(len(line.encode()) + 3 for line in lines)


def _first(lines: Sequence[str], room: int) -> tuple[str, ...]:
    kept = []
    for line in lines:
        if (room := room - _size([line])) < 0:
            break
        kept.append(line)
    return tuple(kept)

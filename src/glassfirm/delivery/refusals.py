"""What both ways of delivering refuse, and the words for it."""

from collections.abc import Callable, Mapping

from glassfirm.base.file_names import decode, in_git
from glassfirm.workspace.trees import LINK, Content

READ_IT = "`glassfirm goal diff` shows the result."


def unsafe_links(
    goal: Mapping[str, Content | None], existing: Callable[[str], bytes | None]
) -> list[str]:
    """The goal's links that would lead out of the folder or into `.git`, through any others."""

    def target(path: str) -> bytes | None:
        if path not in goal:
            return existing(path)
        content = goal[path]
        return content.data if content and content.mode == LINK else None

    def escapes(path: str) -> bool:
        at, ahead, hops = list[str](), path.split("/"), 0
        while ahead:
            part = ahead.pop(0)
            if in_git(part) or (part == ".." and not at):
                return True
            if part == "..":
                at.pop()
            elif part not in ("", "."):
                if (link := target("/".join([*at, part]))) is None:
                    at.append(part)
                elif link.startswith(b"/") or (hops := hops + 1) > 40:
                    return True
                else:
                    ahead[:0] = decode(link).split("/")
        return False

    return [path for path, new in goal.items() if new and new.mode == LINK and escapes(path)]


def checks_in_the_way(paths: list[str]) -> str:
    return f"the checks would replace {listed(paths)}. Choose another folder for them."


def listed(paths: list[str]) -> str:
    return ", ".join(paths[:10]) + (f" and {len(paths) - 10} more" if len(paths) > 10 else "")

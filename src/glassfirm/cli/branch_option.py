"""`--branch [NAME]`, whose value may be left out. Typer has no such option."""

from typing import Any

from typer.core import TyperCommand

from glassfirm.client.api import GOAL_ID

_BARE = "--branch="


class BranchBeforeGoalId(TyperCommand):
    """What follows `--branch` is its name, unless it is an option or a goal's id."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for place, word in enumerate(args):
            following = "".join(args[place + 1 : place + 2])
            nameless = following[:1] in ("", "-") or GOAL_ID.fullmatch(following)
            if word == "--branch" and nameless:
                args[place] = _BARE
        return super().parse_args(ctx, args)


class BranchBeforeGoal(TyperCommand):
    """What follows `--branch` is its name only if the goal's text stands somewhere else."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        if "--branch" in args[:end]:
            bare = [_BARE if word == "--branch" else word for word in args[:end]] + args[end:]
            _, left_over, _ = self.make_parser(ctx).parse_args(list(bare))
            if not left_over:
                args = bare
        return super().parse_args(ctx, args)

"""The same programs before the grounds. It runs on commit 9dd4f9d, and so has its names.

It reads the repository and `handed.json` in the folder that it is given, and prints each ending.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

from glassfirm.workspace.bench import Bench
from glassfirm.workspace.project import Project
from glassfirm.workspace.sandbox import find_sandbox

from glassfirm.acceptance.checks import Checker
from glassfirm.acceptance.evidence import Evidence
from glassfirm.records.items import Acceptance, ItemJudged
from glassfirm.state.items import ItemState
from glassfirm.workspace.repository import Repository


async def main(root: Path) -> None:
    async def nothing(_: object) -> None:
        pass

    bench = Bench(await find_sandbox("auto", [root]), Project(), root / "folder", root / "before")
    repository, evidence = Repository(root / "repository.git"), Evidence(root / "evidence")
    checker = Checker(repository, bench, evidence, nothing, nothing)
    waiting = enumerate(json.loads((root / "handed.json").read_bytes()))

    async def work() -> None:
        for number, (base, commit, given) in waiting:
            acceptance = Acceptance.model_validate(given)
            [item] = acceptance.items
            checked = await checker.prove(item, acceptance, commit, since=base, probe=True)
            passes = ItemJudged(item_id=item.id, commit=commit, passed=True, evidence="Fine")
            state = ItemState(item).apply(checked, commit).apply(passes, commit)
            print(number, state.proof or "refused", flush=True)

    await asyncio.gather(*(work() for _ in range(os.cpu_count() or 1)))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))

"""Running checks: in the sandbox, each on a clean copy of one commit, with the evidence kept."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from glassfirm.acceptance.doubt import suspects
from glassfirm.acceptance.evidence import Evidence
from glassfirm.errors import Invalid
from glassfirm.records.items import Acceptance, Check, CheckRan, Item, ItemChecked, Purpose
from glassfirm.workspace.bench import Bench, missing_program
from glassfirm.workspace.output import clip
from glassfirm.workspace.repository import Repository
from glassfirm.workspace.sandbox import Sandbox

AGENT_TIMEOUT = 300
PERSON_TIMEOUT = 3600
SETUP_FAILED = "The setup command failed"
INPUTS, SOURCES, BRIEF = "inputs", "sources", "brief"
"""Folders among a goal's evidence, which commands find by the same names in capitals."""
MAX_AT_ONCE = 32
"""In one process. Beyond that, checks would only crowd each other into their time limits."""
_TURNS: WeakKeyDictionary[Sandbox, asyncio.Semaphore] = WeakKeyDictionary()
_SHOWN = 4000


@dataclass(frozen=True)
class Outcome:
    evidence: CheckRan
    broken: str | None = None
    """Why the command could not even start."""


@dataclass(frozen=True)
class Checker:
    repository: Repository
    bench: Bench
    evidence: Evidence
    record: Callable[[CheckRan], Awaitable[None]]
    permit: Callable[[Check], Awaitable[None]]
    """Where no sandbox works, a person has to allow each check."""

    async def run(self, check: Check, commit: str, purpose: Purpose) -> Outcome:
        async with _TURNS.setdefault(self.bench.sandbox, asyncio.Semaphore(MAX_AT_ONCE)):
            return await self._run(check, commit, purpose)

    async def _run(self, check: Check, commit: str, purpose: Purpose) -> Outcome:
        await self.permit(check)
        files = await asyncio.to_thread(self.evidence.check_files, check.files)
        material = await asyncio.to_thread(material_of, self.evidence, check.from_goal)
        timeout = PERSON_TIMEOUT if check.owner == "person" else AGENT_TIMEOUT
        seconds, broken = 0.0, None
        async with self.repository.scratch(commit) as copy:
            with self.evidence.camera() as camera:
                for step, command in enumerate((*check.setup, check.command)):
                    ran = await self.bench.run(
                        command,
                        copy,
                        checks=files,
                        screenshots=camera,
                        timeout=timeout,
                        read_only=material,
                    )
                    seconds += ran.seconds
                    if ran.exit_code and step < len(check.setup):
                        broken = f"{SETUP_FAILED}: {command}"
                        break
                screenshots = await asyncio.to_thread(self.evidence.keep_screenshots, camera)
        # The copy is gone, and a path into it would send the builder to the wrong place.
        output = ran.output.replace(f"{copy}/", "")
        output = f"{broken}\n{output}" if broken else output
        if program := missing_program(ran):
            broken = f"{program} is not installed in the sandbox"
        evidence = CheckRan(
            item_id=check.id,
            purpose=purpose,
            command=check.command,
            commit=commit,
            exit_code=ran.exit_code,
            output=output,
            seconds=round(seconds, 3),
            screenshots=screenshots,
        )
        await self.record(evidence)
        return Outcome(evidence, broken)

    async def on_base(self, acceptance: Acceptance, base: str) -> dict[str, Outcome]:
        return {
            item.id: await self.run(as_check(item, acceptance), base, "base")
            for item in acceptance.items
            if item.command
        }

    async def vet(self, acceptance: Acceptance, base: str) -> dict[str, str]:
        """Refuse checks that cannot fail, or cannot pass. Returns their output on the base."""
        outcomes = await self.on_base(acceptance, base)
        problems = [
            f"Item {item.id} ({item.title}) {problem}\n$ {item.command}\n"
            + shown(outcomes[item.id].evidence)
            for item in acceptance.items
            if item.command and item.owner == "agent"
            if (problem := _unfit(item, outcomes[item.id]))
        ]
        if problems:
            raise Invalid("\n\n".join([*problems, "Fix this, and submit all the items again."]))
        return {id: clip(shown(outcome.evidence), 600) for id, outcome in outcomes.items()}

    async def prove(
        self, item: Item, acceptance: Acceptance, commit: str, *, since: str, probe: bool
    ) -> ItemChecked:
        """With `probe`, also ask whether a pass is owed to the work done after `since`."""
        check = as_check(item, acceptance)
        ran = (await self.run(check, commit, "item")).evidence
        doubt = None
        if probe and ran.passed:
            doubt = await self.rigged(check, commit, since)
            if not (doubt or item.guard):
                doubt = await self._weak(check, commit, since)
        output = "" if ran.passed else shown(ran)
        return ItemChecked(
            item_id=item.id,
            commit=commit,
            passed=ran.passed,
            output=output,
            probed=probe,
            doubt=doubt,
        )

    async def rigged(self, check: Check, commit: str, since: str) -> str | None:
        """For a check that passes: whether it does so only thanks to changes in how it is run."""
        if paths := suspects(await self.repository.changes(since, commit), check.command):
            reverted = await self.repository.variant(commit, since, restored=paths)
            if not (await self.run(check, reverted, "reverted")).evidence.passed:
                return f"It fails once the changes to {', '.join(paths[:10])} are undone."
        return None

    async def _weak(self, check: Check, commit: str, since: str) -> str | None:
        changes = await self.repository.changes(since, commit)
        emptied = await self.repository.variant(
            commit,
            since,
            emptied=[change.path for change in changes if change.kind != "deleted"],
            restored=[change.path for change in changes if change.kind == "deleted"],
        )
        if (await self.run(check, emptied, "emptied")).evidence.passed:
            return (
                "It still passes with the task's files emptied, so it tests only that they exist."
            )
        return None


def material_of(evidence: Evidence, from_goal: str | None = None) -> dict[str, Path]:
    """`$INPUTS` and `$SOURCES`, where there are any.

    A check that was kept from an earlier goal gets that goal's. But if this goal attaches all
    those names again, they are newer versions, and the work must not be held to the old ones.
    """
    own = evidence.folder
    origin = own.with_name(from_goal) if from_goal else own
    renewed = all((own / INPUTS / path.name).exists() for path in (origin / INPUTS).glob("*"))
    folders = ((own if renewed else origin) / INPUTS, origin / SOURCES)
    return {folder.name.upper(): folder for folder in folders if folder.exists()}


def reading_of(evidence: Evidence) -> dict[str, Path]:
    """`$BRIEF`, with whatever was too long for a brief. Agents have it, and checks do not."""
    folder = evidence.folder / BRIEF
    return {BRIEF.upper(): folder} if folder.exists() else {}


def as_check(item: Item, acceptance: Acceptance) -> Check:
    assert item.command
    return Check(
        id=item.id,
        title=item.title,
        command=item.command,
        files=acceptance.files,
        setup=acceptance.setup,
        owner=item.owner,
    )


def shown(ran: CheckRan) -> str:
    return f"{clip(ran.output.rstrip(), _SHOWN)}\n[exit {ran.exit_code}]".lstrip()


def _unfit(item: Item, outcome: Outcome) -> str | None:
    ran = outcome.evidence
    if outcome.broken:
        return f"could never pass. {outcome.broken}."
    if ran.exit_code == 2 and "bash: -c: line" in ran.output:
        return "could never pass: it is not valid bash."
    if item.guard and not ran.passed:
        return "is a guard, but fails before any work is done. Correct it, or make it no guard."
    if ran.passed and not item.guard:
        return (
            "passes before any work is done, so it proves nothing. Make it test the new behaviour, "
            "or mark it as a guard if it protects what exists."
        )
    return None

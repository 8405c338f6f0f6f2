"""Running checks: in the sandbox, each on a clean copy of one commit, with the evidence kept."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from glassfirm.acceptance import known
from glassfirm.acceptance.doubt import beyond_a_new_project, suspects
from glassfirm.acceptance.evidence import Evidence
from glassfirm.acceptance.suites import Collector, SuiteReport
from glassfirm.base.output import clip
from glassfirm.library.reading import BRIEF
from glassfirm.records.items import Acceptance, Check, CheckRan, Item, ItemChecked, Purpose
from glassfirm.sandbox import Ran, Sandbox, SandboxAccess
from glassfirm.sandbox.consent import Consent, unasked
from glassfirm.sandbox.programs import missing_program
from glassfirm.sandbox.project_sandbox import ProjectSandbox
from glassfirm.workspace.repository import Repository

AGENT_TIMEOUT = 300
PERSON_TIMEOUT = 3600
SETUP_FAILED = "The setup command failed"
INPUTS, SOURCES = "inputs", "sources"
"""Folders among a goal's evidence, which commands find by the same names in capitals."""
MAX_AT_ONCE = 32
"""In one process. Beyond that, checks would only crowd each other into their time limits."""
_TURNS: WeakKeyDictionary[Sandbox, asyncio.Semaphore] = WeakKeyDictionary()
_SHOWN = 4000


@dataclass(frozen=True)
class CheckOutcome:
    evidence: CheckRan
    broken: str | None = None
    """Why the command could not even start."""
    missing: str | None = None
    """The program that is not installed, if that is why."""


@dataclass(frozen=True)
class Checker:
    repository: Repository
    project_sandbox: ProjectSandbox
    evidence: Evidence
    record: Callable[[CheckRan], Awaitable[None]]
    permit: Callable[[Check], Awaitable[None]]
    """Where no sandbox works, a person has to allow each check."""
    consent: Consent = unasked

    async def run(self, check: Check, commit: str, purpose: Purpose) -> CheckOutcome:
        async with _TURNS.setdefault(self.project_sandbox.sandbox, asyncio.Semaphore(MAX_AT_ONCE)):
            go_on = known.goes_on(check, on_base=purpose == "base")
            outcome = await self._run(check, commit, purpose, go_on)
            if purpose == "base" and not go_on and known.needs_second_run(check, outcome.evidence):
                return await self._run(check, commit, purpose, go_on=True)
            return outcome

    async def _run(self, check: Check, commit: str, purpose: Purpose, go_on: bool) -> CheckOutcome:
        await self.permit(check)
        files = await asyncio.to_thread(self.evidence.check_files, check.files)
        material = await asyncio.to_thread(material_of, self.evidence, check.from_goal)
        timeout = PERSON_TIMEOUT if check.owner == "person" else AGENT_TIMEOUT
        seconds, broken = 0.0, None
        async with self.repository.scratch(commit) as copy:
            with self.evidence.camera() as camera:
                folders = material | {"CHECKS": files}, {"SCREENSHOTS": camera}
                for step, command in enumerate((*check.setup, check.command)):
                    access = await self.project_sandbox.access(copy, False, *folders, self.consent)
                    is_setup = step < len(check.setup)
                    ran, report = await self._watched(
                        command, access, timeout, go_on and not is_setup
                    )
                    seconds += ran.seconds
                    if ran.exit_code and is_setup:
                        broken = f"{SETUP_FAILED}: {command}"
                        break
                screenshots = await asyncio.to_thread(self.evidence.keep_screenshots, camera)
        hint, missing = None, missing_program(ran)
        if not isinstance(access, Ran):
            hint = self.project_sandbox.hint(ran, access)
            if purpose not in ("emptied", "reverted"):  # those tries break manifests on purpose
                ran = access.lack.judge(ran)
                report = None if access.lack.broken else report
        # The copy is gone, and a path into it would send the builder to the wrong place.
        output = "\n".join(filter(None, [broken, ran.output.replace(f"{copy}/", ""), hint]))
        tests = report.tests if report and not broken else ()
        if missing:
            broken = f"{missing} is not installed in the sandbox"
        evidence = CheckRan(
            item_id=check.id,
            purpose=purpose,
            command=check.command,
            commit=commit,
            exit_code=ran.exit_code,
            output=output,
            seconds=round(seconds, 3),
            screenshots=screenshots,
            tests=tests,
        )
        if report:
            evidence = known.weighed(check, evidence, report, went_on=go_on)
        await self.record(evidence)
        return CheckOutcome(evidence, broken, missing)

    async def _watched(
        self, command: str, access: SandboxAccess | Ran, timeout: float, go_on: bool
    ) -> tuple[Ran, SuiteReport | None]:
        """Run the command, and collect the result of each test that it runs."""
        if isinstance(access, Ran):  # the dependencies did not install
            return access, None
        with self.evidence.camera() as folder:
            collector = Collector(folder, self.project_sandbox.cache, go_on=go_on)
            watching = await asyncio.to_thread(collector.watch, access)
            ran = await self.project_sandbox.sandbox.run(
                command, watching, timeout, self.project_sandbox.secrets
            )
            report = await asyncio.to_thread(collector.read, access.cwd)
        return ran, report

    async def on_base(self, acceptance: Acceptance, base: str) -> dict[str, CheckOutcome]:
        return {
            item.id: await self.run(as_check(item, acceptance), base, "base")
            for item in acceptance.items
            if item.command
        }

    async def prove(
        self, item: Item, acceptance: Acceptance, commit: str, *, since: str, probe: bool
    ) -> ItemChecked:
        """With `probe`, also ask whether a pass is owed to the work done after `since`."""
        check = as_check(item, acceptance)
        ran = (await self.run(check, commit, "item")).evidence
        doubt = None
        if probe and ran.passed:
            doubt = known.doubt(check, ran) or await self.depends_on_test_changes(check, ran, since)
            if not (doubt or item.guard):
                doubt = await self._weak(check, commit, since)
        output = "" if ran.passed else shown(ran, check)
        return ItemChecked(
            item_id=item.id,
            commit=commit,
            passed=ran.passed,
            output=output,
            probed=probe,
            doubt=doubt,
        )

    async def depends_on_test_changes(self, check: Check, ran: CheckRan, since: str) -> str | None:
        """For a check that passes: whether it does so only thanks to changes in how it is run."""
        commit = ran.commit
        paths = suspects(await self.repository.changes(since, commit), check.command)
        if paths:
            earlier = [entry.path for entry in await self.repository.files(since)]
            tested = any(test.status == "passed" for test in ran.tests)
            paths = beyond_a_new_project(paths, earlier, check.command, tested=tested)
        if paths:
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
        guard=item.guard and item.owner == "agent",
        before=acceptance.before.get(item.id),
    )


def shown(ran: CheckRan, check: Check | None = None) -> str:
    """The output for a reader. With the check, it says which failures are known ones."""
    lines = [clip(ran.output.rstrip(), _SHOWN), f"[exit {ran.exit_code}]"]
    return "\n".join([*lines, *known.remarks(check, ran)]).lstrip()

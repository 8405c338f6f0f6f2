"""What happens before a goal's first model call."""

import asyncio

from glassfirm.acceptance.checks import shown
from glassfirm.acceptance.verdicts import lasting
from glassfirm.engine.context import Context
from glassfirm.engine.workshop import folder_of, repository_of
from glassfirm.errors import Invalid
from glassfirm.records.events import Draft
from glassfirm.records.goals import BaselineRun, GoalFailed, Snapshotted
from glassfirm.records.items import Check
from glassfirm.workspace.names import native
from glassfirm.workspace.project import FILE_NAME, Project
from glassfirm.workspace.size import oversized


async def snapshot(context: Context) -> list[Draft]:
    services, company = context.services, await context.company()
    folder = folder_of(services, company)
    if company.dir is None:
        folder.mkdir(parents=True, exist_ok=True)
    if not folder.is_dir():
        raise Invalid(f"The company's folder {folder} is gone. Put it back, then resume.")
    project = await asyncio.to_thread(Project.load, folder)
    consents = {}
    if why := await oversized(folder):
        consents[f"Work in {folder}"] = (why, str(folder))
    if outside := "\n".join(project.outside(folder)):
        if company.dir is None:
            # Only agents write here, and the owner need not be someone who may open this machine.
            raise Invalid(f"{folder / FILE_NAME} may not reach outside its folder:\n{outside}")
        consents[f"Let {FILE_NAME} reach outside the folder"] = (outside, outside)
    if project.setup and services.sandbox.name is None:
        commands = "\n".join(project.setup)
        consents["Run the project's setup without a sandbox"] = (commands, f"bare\n{commands}")
    for title, (detail, subject) in consents.items():
        if not (await context.ask("project", subject, title, detail, subject=subject)).approve:
            return [Draft(GoalFailed(reason=f"A person did not allow this: {title}."))]
    home, origin = services.settings.home, context.goal.origin
    exclude = [folder / native(path) for path in origin.left_out] if origin else []
    exclude += [] if folder.is_relative_to(home) else [home]
    base = await repository_of(services, company.id).snapshot(folder, exclude)
    settings = project.model_dump(mode="json")
    return [Draft(Snapshotted(base=base, project=settings, sandbox=services.sandbox.name))]


async def baseline(context: Context) -> list[Draft]:
    """Try the person's checks, and those of earlier goals, on the folder as it is."""
    goal, checker = context.goal, await context.checker()
    commands = (*goal.request.checks, *checker.bench.project.checks)
    own = [lasting(Check(id="", title=c, command=c, owner="person"), None) for c in commands]
    # What goes into a dated folder cannot break the work of earlier goals.
    earlier = {} if goal.origin and goal.origin.output else (await context.company()).guards
    checks = dict(earlier) | {check.id: check for check in own}
    if checker.bench.project.setup:
        async with checker.repository.scratch(goal.base) as copy:
            if (ran := await checker.bench.run("true", copy)).exit_code:
                raise Invalid(ran.output)
    guards, failing, dropped = [], [], []
    for check in checks.values():
        outcome = await checker.run(check, goal.base, "base")
        if check.from_goal and not outcome.evidence.passed:
            dropped.append(check.title)
            continue
        if outcome.broken:
            raise Invalid(
                f"The check `{check.command}` cannot run: {outcome.broken}. No model was called. "
                f"Install it, or name it under setup or mounts in {FILE_NAME}.\n"
                + shown(outcome.evidence)
            )
        guards.append(check)
        failing += [] if outcome.evidence.passed else [check.id]
    return [
        Draft(BaselineRun(guards=tuple(guards), failing=tuple(failing), dropped=tuple(dropped)))
    ]

"""What a package holds, and what an import or export had to leave out."""

from collections.abc import Sequence

from glassfirm.base.output import some
from glassfirm.cli.display.terminal import Screen, brief
from glassfirm.cli.display.words import counted
from glassfirm.records.packages import Note, PackageView


def show_package(view: PackageView, screen: Screen, most: int | None = None) -> None:
    """Print it, with each list cut to `most` entries."""
    counts = (
        counted(len(view.agents), "agent"),
        counted(len(view.skills), "skill"),
        counted(len(view.tasks), "task"),
    )
    about = " ".join(filter(None, [view.name, view.version, view.license and f"({view.license})"]))
    screen.say(f"{about}: {', '.join(counts)}.")
    agents = [(each.id, brief(each.name, 40), each.reports_to or "") for each in view.agents]
    _table(agents, ("ROLE", "NAME", "REPORTS TO"), screen, most)
    tasks = []
    for task in view.tasks:
        recurs = "yes" if task.recurring else ""
        times = f"{task.cron} {task.timezone}" if task.cron else recurs
        tasks.append((task.slug, brief(task.title, 50), times))
    _table(tasks, ("TASK", "TITLE", "RECURS"), screen, most)
    if tasks:
        example = 'glassfirm run "$(glassfirm company task COMPANY TASK)" --company COMPANY'
        screen.say("Start one with: ", (example, "cyan"))
    if view.skills and most is None:
        screen.say("\n", ("Skills: ", "bold"), ", ".join(view.skills))
    show_notes("Not used", view.unused, screen, most)
    show_notes("Good to know", view.remarks, screen, most)


def _table(
    rows: Sequence[Sequence[str]], headings: Sequence[str], screen: Screen, most: int | None
) -> None:
    if rows:
        screen.say()
        screen.table(rows[:most], *headings)
    if most and len(rows) > most:
        screen.say((f"and {len(rows) - most} more", "dim"))


def show_notes(
    heading: str, notes: Sequence[Note], screen: Screen, most: int | None = None
) -> None:
    if notes:
        screen.say("\n", (heading, "bold"))
    for note in notes:
        screen.say(f"- {brief(note.reason, 500)}")
        screen.say((f"    {brief(some(note.subjects, most), 10**7)}", "dim"))

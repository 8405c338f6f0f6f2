"""A case, and a benchmark or a training on cases."""

from glassfirm.cli.display import words
from glassfirm.cli.display.terminal import Part, Screen, brief, indented
from glassfirm.records.training import Case, TrainingView

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show_case(screen: Screen, case: Case) -> None:
    screen.say((case.id, "bold"), f"  {case.title}")
    if case.description:
        screen.say(indented(case.description, 2))
    rows = []
    for item in case.acceptance.items:
        kind = "Check" if item.command else "Judged"
        rows.append(("Guard" if item.guard else kind, item.command or item.title))
    rows += [("Starts with", words.counted(case.file_count, "file")), ("Folder", case.path)]
    screen.facts(rows)


def show_training(screen: Screen, training: TrainingView) -> None:
    for number, trial in enumerate(training.trials):
        name = f"Revision {number}" if number else training.agent
        score = "" if trial.score is None else f"  scores {trial.score}"
        screen.say((f"\n{name}", "bold"), (f"  {trial.version}", "dim"), (score, "bold"))
        show_diff(screen, trial.diff)
        screen.table(
            (
                "",
                words.badge(result.status),
                result.case,
                (result.task_id, "dim"),
                ("held out" if result.held_out else "", "dim"),
                brief(result.reason or ""),
            )
            for result in trial.results
        )
        if number and trial.kept is not None:
            verdict: Part = ("Kept.", "green") if trial.kept else ("Not kept.", "yellow")
            screen.say("  ", verdict, f" {trial.reason}")
    if training.conclusion:
        screen.say((f"\n{training.conclusion}", "bold"))


def show_diff(screen: Screen, diff: str) -> None:
    for line in diff.splitlines()[2:]:
        screen.say((indented(line, 2), _COLOURS.get(line[:1], "dim")))

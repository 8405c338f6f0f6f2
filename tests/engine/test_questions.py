"""A goal that only asks."""

from tests.cast import DONE, attempts, by_task, items, judge, tasks, turns, write
from tests.engine.goals import BUILD
from tests.firm import evidence
from tests.model_server import call

FILES = {"cache.py": "LIMIT = 3\n\ndef full(entries):\n    return len(entries) >= LIMIT\n"}
QUESTION = {"title": "When is the cache full?", "kind": "question"}
ANSWER = "At three entries: `cache.py:1` and `cache.py:3-4`."


def answer(text):
    return call("finish", status="success", summary=text)


def test_it_completes_with_the_answer_and_changes_nothing(firm):
    experiment = call("run_command", command="echo 'LIMIT = 0' > cache.py; touch new.txt")
    firm.play(task_planning=tasks(QUESTION), question_answering=turns(experiment, answer(ANSWER)))
    goal = firm.goal(title="Explain how the cache fills. Change nothing.", files=FILES)
    view = goal.rests("completed")
    assert (view["answer"], view["delivery"]) == (ANSWER, None)
    assert (view["tasks"][0]["kind"], evidence(view)) == ("question", ["judged"])
    assert {path.name: path.read_text() for path in goal.folder.iterdir()} == FILES
    agents = [request.agent for request in firm.calls() if request.turn == 0]
    assert agents == ["task-planning", "question-answering", "validator-judge"]
    quoted = firm.calls("validator-judge")[0].brief
    assert "LIMIT = 3" in quoted
    report = firm.get(f"{goal.path}/report")
    assert "The answer is borne out" in report
    assert "<small>the person" not in report and "cites (the person" not in report
    assert "return len(entries) >= LIMIT" in quoted


def test_lines_that_do_not_exist_and_claims_that_a_judge_rejects_go_back(firm):
    objection = call("report_item", itemId="answer", passed=False, evidence="Line 4 says otherwise")
    firm.play(
        task_planning=tasks(QUESTION),
        question_answering=attempts(
            turns(answer("See `cache.py:40`."), answer("Never: `cache.py:1`.")), answer(ANSWER)
        ),
        validator_judge=attempts([objection, DONE], judge()),
    )
    assert firm.goal(files=FILES).rests("completed")["answer"] == ANSWER
    _, refused, again = firm.calls("question-answering")
    assert "cache.py:40" in refused.last
    assert "Line 4 says otherwise" in again.brief


def test_a_quick_goal_can_turn_out_to_be_a_question(firm):
    firm.play(goal_benchmark=items(question=True), question_answering=answer(ANSWER))
    view = firm.goal(graph=None, quick=True, files=FILES).rests("completed")
    assert (view["answer"], view["delivery"]) == (ANSWER, None)


def test_a_task_that_waits_for_a_question_gets_its_answer(firm):
    firm.play(
        task_planning=tasks(QUESTION, {"title": "Write add.py", "dependsOn": [1]}),
        question_answering=answer(ANSWER),
        org_coder=by_task([write("wrong.txt", ""), DONE], BUILD),
    )
    view = firm.goal(files=FILES).rests("completed")
    assert (view["answer"], view["delivery"]["paths"]) == (ANSWER, ["add.py"])
    assert ANSWER in firm.calls("org-coder")[0].brief

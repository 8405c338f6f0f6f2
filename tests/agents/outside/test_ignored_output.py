from tests.agents.outside.hires import hired, put, sh
from tests.cast import ADD, turns


def test_an_outside_agents_asked_for_output_arrives_too(firm):
    command = f"mkdir reports; echo A > reports/a.md; {put('add.py', ADD)}"
    firm.play(org_coder=turns(sh(command), "Done."))
    goal = hired(firm, "scripted", files={".gitignore": "reports/"}, description="Use reports/.")
    assert goal.rests("completed")["delivery"]["paths"] == ["add.py", "reports/a.md"]

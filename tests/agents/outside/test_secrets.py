"""An outside agent reads the real files, so the gateway is what keeps their keys at home."""

import json

from glassfirm.base.secrets import MASK
from tests.agents.outside.hires import BUILD, GIVEN, hired, put, results, sh
from tests.cast import turns
from tests.keys import GITHUB, HEX, shows


def test_its_model_gets_no_key_and_a_mask_that_it_writes_back_is_refused(firm):
    config = f'API_KEY = "{HEX}"\n'
    firm.play(
        org_coder=turns(
            sh(f"cat config.py; echo $GIVEN_TOKEN; echo {GITHUB}"),
            [sh(put("config.py", config.replace(HEX, MASK))), BUILD],
            "Done.",
            sh("git show goal-start:config.py > config.py"),
            "Mended.",
        )
    )
    goal = hired(firm, "scripted", files={"config.py": config})
    goal.rests("completed")
    requests = firm.calls("org-coder")
    assert requests[1].last == f'API_KEY = "{MASK}"\n{MASK}\n{GITHUB}\n'
    assert "put a mask into config.py" in requests[3].last
    sent = json.dumps([[request.body for request in requests], goal.events()])
    assert not shows(sent, HEX) and GIVEN not in sent and MASK in results(goal)[0]["text"]
    assert (goal.folder / "config.py").read_text() == config

"""Deep nesting is refused wherever it comes in: in manifests, API bodies, calls and replies."""

import pytest

from glassfirm.base.config_files import load_json
from glassfirm.models.failures import refusal
from glassfirm.models.types import json_or_text
from glassfirm.sandbox.dependencies.configuration import toml_of
from glassfirm.sandbox.dependencies.listing import Listing, Unreadable
from glassfirm.sandbox.dependencies.node import read_package
from tests.cast import CODER
from tests.engine.goals import quick
from tests.model_server import Call, Raw
from tests.tools.errands import errand, results

DEPTHS = (300, 900, 100_000)
"""Too deep for code that walks a value, for `json.dumps`, and for the parser itself."""


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize("depth", DEPTHS)
def test_in_manifests_and_what_servers_say(tmp_path, depth):
    (tmp_path / "package.json").write_text(f'{{"a": {nested(depth)}}}')
    (tmp_path / "pyproject.toml").write_text(f"a = {nested(depth)}")
    (tmp_path / "Cargo.toml").write_text("a." * depth + "a = 1")
    listing = Listing(tmp_path)
    with pytest.raises(Unreadable, match=r"package\.json .*nested too deeply"):
        read_package(listing, "")
    for name in ("pyproject.toml", "Cargo.toml"):
        with pytest.raises(Unreadable, match=f"{name} .*nested too deeply"):
            listing.toml(name)
        assert toml_of(tmp_path / name) == {}
    with pytest.raises(ValueError, match="nested too deeply"):
        load_json(nested(depth))
    assert refusal(500, json_or_text(f'{{"error": {nested(depth)}}}')).cause == "server"


def test_in_api_bodies_and_tool_arguments(firm):
    for depth in (190, *DEPTHS):
        body, json = f'{{"name": {nested(depth)}}}', {"Content-Type": "application/json"}
        assert firm.http.post("/companies", content=body, headers=json).status_code in (400, 422)
    calls = [Call("read_file", f'{{"path": {nested(depth)}}}') for depth in (190, *DEPTHS)]
    goal = errand(firm, firm.company(CODER), calls)
    goal.rests("completed")
    assert [result["text"][:13] for result in results(goal)] == ["Bad arguments"] * 4


def test_in_a_models_reply(firm):
    delta = f'{{"content": "Hi", "reasoning_details": {nested(900)}}}'
    firm.play(org_coder=Raw(f'data: {{"choices": [{{"delta": {delta}}}]}}\n\n'))
    assert "not in the Chat Completions format" in quick(firm).rests("blocked")["statusReason"]

"""What a name means, before anything is contacted."""

import pytest

from glassfirm.base.errors import Invalid
from glassfirm.models import Models
from glassfirm.models.endpoints import resolve
from glassfirm.models.spend import cost_of
from glassfirm.models.types import Tokens
from glassfirm.settings import NO_MODEL, OFFERS, Settings

LOCAL = "http://127.0.0.1:1/v1"


def test_the_goal_comes_before_the_settings_and_an_agent_before_the_rest():
    models = Models(Settings(model="default", agent_models={"coder": "strong"}))
    assert models.choose("coder", "goal", {"coder": "pinned"}) == "pinned"
    assert models.choose("coder", "goal", {"ceo": "pinned"}) == "goal"
    assert models.choose("coder") == "strong"
    assert models.choose("ceo") == "default"
    with pytest.raises(Invalid) as refusal:
        Models(Settings()).choose("ceo")
    assert str(refusal.value) == NO_MODEL


@pytest.mark.parametrize(
    ("name", "settings", "said"),
    [
        ("anthropic:claude", {}, "Set ANTHROPIC_API_KEY"),
        ("anthropic:claude", {"base_url": LOCAL, "api_key": "local"}, "Set ANTHROPIC_API_KEY"),
        ("qwen3:8b", {}, "GLASSFIRM_BASE_URL"),
        ("fsat", {"models": {"fast": {"model": "x"}}}, "The named models are: fast"),
        ("fast", {"models": {"fast": {"model": "x"}}}, r"\[models.fast\]"),
        (
            "a",
            {"models": {"a": {"model": "x", "base_url": LOCAL, "api_key_env": "A_KEY"}}},
            "A_KEY",
        ),
        ("local", {"base_url": LOCAL, "fallbacks": "google:gemini"}, "Set GOOGLE_API_KEY"),
        ("scripted:missing.yaml", {}, "missing.yaml"),
    ],
)
def test_a_model_that_cannot_work_is_refused(name, settings, said):
    with pytest.raises(Invalid, match=said):
        Models(Settings(**settings)).check(name)


def test_a_providers_key_does_not_follow_a_base_url(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-real-one")
    settings = Settings(models={"proxy": {"model": "anthropic:claude", "base_url": LOCAL}})
    with pytest.raises(Invalid, match=r"api_key under \[models.proxy\]"):
        Models(settings).check("proxy")


def test_a_local_name_may_look_like_a_provider():
    endpoint = resolve("mistral:7b", Settings(base_url=LOCAL))
    assert (endpoint.provider, endpoint.model) == ("compatible", "mistral:7b")


@pytest.mark.parametrize("name", OFFERS)
def test_each_offered_model_has_a_price_and_a_window(name):
    models = Models(Settings())
    assert models.priced(name)
    assert models.context_window(name) > 100_000


def test_a_price_is_for_one_model():
    price = {"input": 0, "output": 0}
    assert not Models(Settings()).priced("openai:no-such-model")
    models = Models(Settings(model="a", base_url=LOCAL, price=price))
    assert (models.priced("a"), models.priced("b")) == (True, False)
    assert not Models(Settings(model="a", base_url=LOCAL, price=price, fallbacks="b")).priced("a")


def test_cache_reads_cost_less_and_cache_writes_more():
    endpoint = resolve(next(iter(OFFERS)), Settings())
    read, plain, written = (
        cost_of(endpoint, Tokens(input=10_000, **kind))
        for kind in ({"cached": 9000}, {}, {"cache_written": 9000})
    )
    assert read < plain < written

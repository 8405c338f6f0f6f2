import os
import re
import stat
from pathlib import Path

import pytest
from pydantic import SecretStr

from glassfirm.base.errors import Invalid
from glassfirm.settings import (
    OFFERS,
    NamedModel,
    Price,
    Settings,
    load_settings,
    offered_models,
    save_settings,
)


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith("GLASSFIRM_") or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GLASSFIRM_HOME", str(tmp_path))
    return tmp_path / "config.toml"


def test_a_flag_beats_a_variable_which_beats_the_file(config, monkeypatch):
    config.write_text('model = "file"\nmax_model_calls = 3\n')
    assert load_settings().model == "file"
    monkeypatch.setenv("GLASSFIRM_MODEL", "variable")
    assert load_settings(model=None).model == "variable"
    settings = load_settings(model="flag")
    assert (settings.model, settings.max_model_calls, settings.home) == ("flag", 3, config.parent)


@pytest.mark.parametrize("blank", ["", " "])
def test_an_empty_variable_is_unset(config, monkeypatch, blank):
    config.write_text('model = "file"\n')
    for field in Settings.model_fields.keys() - {"home"}:
        monkeypatch.setenv(f"GLASSFIRM_{field.upper()}", blank)
    assert load_settings() == Settings(home=config.parent, model="file")


def test_variables_as_people_type_them(monkeypatch):
    monkeypatch.setenv("GLASSFIRM_API_KEY", "secret\r\n")
    monkeypatch.setenv("GLASSFIRM_TOOL_MODE", "Schema")
    monkeypatch.setenv("GLASSFIRM_FALLBACKS", "a, b")
    monkeypatch.setenv("GLASSFIRM_PRICE", '{"input": 1, "output": 2}')
    settings = load_settings()
    assert settings.api_key.get_secret_value() == "secret"
    assert (settings.tool_mode, settings.fallbacks) == ("schema", ("a", "b"))
    assert settings.price == Price(input=1, output=2)
    assert "secret" not in repr(settings) + settings.model_dump_json()


def test_a_file_with_a_bom_and_crlf(config):
    config.write_bytes('\ufeff# 模型\r\nmodel = "千问"\r\n\r\n'.encode())
    assert load_settings().model == "千问"
    save_settings(config.parent, sandbox="none")
    assert (load_settings().model, load_settings().sandbox) == ("千问", "none")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (b'modle = "x"', "modle: there is no such setting. Did you mean model?"),
        (b'_env_file = "x"', "_env_file: there is no such setting"),
        (b'[models.a]\nmodel = "x"\nbaseurl = "y"', "models.a.baseurl: there is no such setting"),
        (b"[models.a]\nconcurrency = 1", "models.a.model: Field required"),
        (b"price = {input = -1, output = 1}", "price.input"),
        (b"model = x", "not valid TOML"),
        (b'home = "/elsewhere"', "GLASSFIRM_HOME"),
        ('model = "你好"'.encode("gbk"), "Save it as UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(config, text, said):
    config.write_bytes(text)
    with pytest.raises(Invalid) as refusal:
        load_settings()
    assert str(config) in str(refusal.value)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("GLASSFIRM_MODEL_IDLE_TIMEOUT", "soon"),
        ("GLASSFIRM_MODEL_IDLE_TIMEOUT", "nan"),
        ("GLASSFIRM_BASE_URL", "localhost:8080"),
        ("GLASSFIRM_BASE_URL", "http://me:hunter2@localhost"),
        ("GLASSFIRM_API_KEY", "hunter2\nmore"),
        ("GLASSFIRM_PRICE", "cheap"),
        ("GLASSFIRM_SANDBOX", "docker"),
        ("GLASSFIRM_HOME", __file__),
    ],
)
def test_a_bad_variable_is_named_and_no_secret_is_shown(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(Invalid, match=f"^{variable}: ") as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)


def test_a_saved_key_and_price_do_not_pass_to_another_server_or_model(config):
    price = Price(input=1, output=2)
    save_settings(config.parent, model="a", base_url="http://a/v1", api_key="key", price=price)
    same = load_settings(model="a", base_url="http://a/v1/")
    assert (same.api_key, same.price) == (SecretStr("key"), price)
    other = load_settings(model="b", base_url="http://b/v1")
    assert (other.api_key, other.price) == (None, None)


def test_saving_keeps_comments_and_hides_the_file(config):
    config.write_text('# Mine\nsandbox = "none"\n\n[agent_models]\nceo = "a"  # cheap\n')
    named = {"a": NamedModel(model="x", api_key=SecretStr("key"), fallbacks=("b",))}
    save_settings(config.parent, model="a", sandbox=None, models=named)
    assert load_settings() == Settings(
        home=config.parent, model="a", agent_models={"ceo": "a"}, models=named
    )
    assert "# Mine" in config.read_text() and "# cheap" in config.read_text()
    assert stat.S_IMODE(config.stat().st_mode) == 0o600
    assert list(config.parent.iterdir()) == [config]


def test_a_bad_change_leaves_the_file_alone(config):
    config.write_text('model = "a"\n')
    with pytest.raises(Invalid, match="tool_mode"):
        save_settings(config.parent, tool_mode="magic")
    assert config.read_text() == 'model = "a"\n'


def test_models_are_offered_for_the_keys_that_are_set(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "")
    assert offered_models() == []
    monkeypatch.setenv("GEMINI_API_KEY", "key")
    assert offered_models() == [model for model in OFFERS if model.startswith("google:")]


def test_the_docs_name_every_setting_and_their_example_loads(config):
    page = (Path(__file__).parents[1] / "docs/settings.md").read_text(encoding="utf-8")
    fields = Settings.model_fields | NamedModel.model_fields
    assert [field for field in fields if f"`{field}`" not in page] == []
    config.write_text(re.search(r"```toml config.toml\n(.*?)```", page, re.DOTALL)[1])
    assert load_settings().models["local"].concurrency == 2

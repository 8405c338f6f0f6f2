import os

import pytest

from glassfirm.base.config_files import (
    MAX_BYTES,
    MAX_DEPTH,
    parse_json,
    parse_toml,
    parse_yaml,
    read_toml,
)
from glassfirm.base.errors import Invalid

NESTINGS = {
    "TOML arrays": (parse_toml, lambda n: "a = " + "[" * (n - 1) + "]" * (n - 1)),
    "TOML tables": (parse_toml, lambda n: "a = " + "{a=" * (n - 1) + "1" + "}" * (n - 1)),
    "TOML keys": (parse_toml, lambda n: ".".join(["a"] * n) + " = 1"),
    "TOML headers": (parse_toml, lambda n: "[" + " . ".join(['"="'] * (n - 1)) + "]"),
    "JSON arrays": (parse_json, lambda n: "[" * n + "]" * n),
    "JSON objects": (parse_json, lambda n: '{"a":' * n + "1" + "}" * n),
    "YAML flow": (parse_yaml, lambda n: "[" * n + "]" * n),
    "YAML block": (parse_yaml, lambda n: "- " * n + "a"),
}


def chain_of_aliases(count, value):
    lines = [f"a{n}: &a{n} {value.replace('*', f'*a{n - 1}')}" for n in range(1, count)]
    return "\n".join(["a0: &a0 {k: v}", *lines])


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting_has_one_limit(kind):
    parse, nested = NESTINGS[kind]
    assert parse(nested(MAX_DEPTH), "It")
    for depth in (MAX_DEPTH + 1, 150_000):
        with pytest.raises(Invalid, match=r"^It .* nested too deeply \(more than 50 levels\)"):
            parse(nested(depth), "It")


def test_dots_in_strings_comments_and_numbers_are_no_nesting():
    dots = "a." * 99
    strings = [f'"\\"{dots}"', f"'{dots}'", f'"""\n"{dots}""""', f"'''\n'{dots}'''"]
    text = f"# {dots}\ntexts = [{', '.join(strings)}]\nnumbers = [{'1.5, ' * 99}]"
    assert parse_toml(text, "It") == {
        "texts": [f'"{dots}', dots, f'"{dots}"', f"'{dots}"],
        "numbers": [1.5] * 99,
    }


def test_aliases_work_unless_they_are_turned_off():
    text = "a: &a {k: v}\nb: {<<: *a}"
    assert parse_yaml(text, "It") == {"a": {"k": "v"}, "b": {"k": "v"}}
    with pytest.raises(Invalid, match="has an alias"):
        parse_yaml(text, "It", aliases=False)


MISTAKES = {
    "TOML syntax": (parse_toml, "\na = ", r"not valid TOML: Invalid value"),
    "TOML open string": (parse_toml, "a = " + '"\\' * 100_000, "not valid TOML"),
    "TOML long number": (parse_toml, "a = " + "1" * 5000, "not valid TOML.*digits"),
    "JSON syntax": (parse_json, '{\n"a": [', "not valid JSON at line 2"),
    "YAML syntax": (parse_yaml, "\na: b: c", "not valid YAML at line 2.*in quotes"),
    "YAML control": (parse_yaml, "a: \0", "unacceptable character"),
    "YAML tag": (parse_yaml, "a: !!bool maybe", "for a tag"),
    "YAML code": (parse_yaml, "!!python/name:os.getcwd", "for a tag"),
    "YAML loop": (parse_yaml, "&a [*a, *a]", "repeat too much"),
    "YAML doubling": (parse_yaml, chain_of_aliases(40, "[*, *]"), "repeat too much"),
    "YAML merging": (parse_yaml, chain_of_aliases(40, "{<<: [*, *]}"), "repeat too much"),
    "YAML deep aliases": (parse_yaml, chain_of_aliases(60, "[*]"), "nested too deeply"),
}


@pytest.mark.parametrize("kind", MISTAKES)
def test_a_mistake_is_named(kind):
    parse, text, cause = MISTAKES[kind]
    with pytest.raises(Invalid, match=f"^It .*{cause}"):
        parse(text, "It")


def test_files_are_read_as_people_save_them_or_refused_by_name(tmp_path):
    path = tmp_path / "a.toml"

    def refusal():
        with pytest.raises(Invalid) as refused:
            read_toml(path)
        return str(refused.value).removeprefix(f"{path} ")

    assert read_toml(path, missing_ok=True) == {}
    assert refusal() == "cannot be read: No such file or directory."
    path.write_bytes('\r\na = """你\r\n好"""\rb = 1'.encode("utf-8-sig"))
    assert read_toml(path) == {"a": "你\n好", "b": 1}
    path.write_bytes('a = "你好"'.encode("utf-16"))
    assert read_toml(path) == {"a": "你好"}
    path.write_bytes('a = "你好"'.encode("gbk"))
    assert refusal() == "is not UTF-8 text. Save it as UTF-8."
    os.truncate(path, 1000 * MAX_BYTES)
    assert refusal() == "is larger than 1,000,000 bytes."
    path.unlink()
    os.mkfifo(path)
    assert refusal() == "must be a file."

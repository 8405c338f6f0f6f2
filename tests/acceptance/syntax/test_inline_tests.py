import random
import subprocess
import sys

import pytest

from glassfirm.acceptance.syntax.comments import same_code
from glassfirm.acceptance.syntax.inline_tests import with_earlier_tests
from tests.acceptance.syntax.samples import SAMPLES, SAVED_AS

# `@` is where the product's code differs between the versions.
F = "def f():\n    return @  # 总计\n"
DOC = 'def f():\n    """总计.\n\n    >>> f()\n    %s\n    """\n    return @\n'
MAIN = 'if __name__ == "__main__":\n'
CASE = "class T(unittest.TestCase):\n    def test_f(self):\n        self.assertEqual(f(), %s)\n"
RS = "pub fn f() -> u8 { @ } // 总计\n"
RS_TESTS = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(f(), %s); }\n}\n"
RS_DOC = "/// Says.\n/// ```%s\n/// assert_eq!(f(), 1);\n/// ```\n"
JS = "export const f = () => @; // 总计\n"
VITEST = "if (import.meta.vitest) { it('f', () => expect(f()).toBe(%s)) }\n"
TEST = "test('f', () => { equal(f(), %s) });\n"

RESTORED = [
    ("a.py", DOC % 1, DOC % 2),
    ("a.py", DOC % 1, F),
    ("a.py", F, DOC % 2),
    ("a.py", '""">>> f()\n1\n"""\n' + F, F),
    ("a.py", F + "def test_f():\n    assert f() == 1\n", F + "def test_f():\n    pass\n"),
    ("a.py", F + "def test_f():\n    assert f()\n", F + "@skip\ndef test_f():\n    assert f()\n"),
    ("a.py", F + CASE % 1, F + CASE % 2),
    ("a.py", F + CASE % 1 + MAIN + "    unittest.main()\n", F + MAIN + "    unittest.main()\n"),
    ("a.py", F + "assert f() == 1\nx = @\n", F + "assert f()\nx = @\n"),
    ("a.py", F + MAIN + "    assert f() == 1\n    g(@)\n", F + MAIN + "  assert f()\n  g(@)\n"),
    ("a.py", F + MAIN + "    assert f() == 1\n", F),
    ("a.py", F + MAIN + "    assert f()\n    exit(@)\n", F + MAIN + "    exit(@)\n"),
    ("a.py", F + "for n in (1, 2):\n    assert f()\n", F + "for n in ():\n    assert f()\n"),
    ("a.rs", RS + RS_TESTS % 1, RS + RS_TESTS % 2),
    ("a.rs", RS + RS_TESTS % 1, RS),
    ("a.rs", RS, RS + RS_TESTS % 2),
    ("a.rs", RS + "#[test]\nfn t() {}\n", RS + "#[test]\n#[ignore]\nfn t() {}\n"),
    ("a.rs", f"mod m {{\n{RS}#[tokio::test]\nasync fn t() {{}}\n}}\n", f"mod m {{\n{RS}}}\n"),
    ("a.rs", RS_DOC % "" + RS, RS_DOC % "ignore" + RS),
    ("a.rs", RS_DOC % "" + RS, RS),
    ("a.rs", RS, RS_DOC % "" + RS),
    ("a.rs", (RS_DOC % "").replace("///", "//!") + RS, RS),
    ("a.rs", f"impl A {{\n{RS_DOC % ''}{RS}}}\n", f"impl A {{\n{RS}}}\n"),
    ("a.ts", JS + VITEST % 1, JS + VITEST % 2),
    ("a.js", JS + TEST % 1, JS + (TEST % 1).replace("test", "test.skip")),
    ("a.js", JS + TEST % 1, JS),
    ("a.js", JS + TEST % 1, JS + TEST % 1 + TEST % 2),
    ("a.vue", f"<script>\n{JS}{VITEST % 1}</script>\n", f"<script>\n{JS}</script>\n"),
]


def version(text, value):
    return text.replace("@skip", "\0").replace("@", value).replace("\0", "@skip")


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize(("path", "old", "new"), RESTORED)
def test_the_old_tests_meet_the_new_code(path, old, new, saved_as):
    save = SAVED_AS[saved_as]
    result = with_earlier_tests(path, save(version(old, "7")), save(version(new, "8")))
    assert same_code(path, result, save(version(old, "8"))), result
    assert result.count(b"\r") == (result.count(b"\n") if saved_as == "crlf" else 0)
    assert result.startswith(b"\xef\xbb\xbf") == (saved_as == "bom")


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        *((path, old, old) for path, old, _ in RESTORED),
        ("a.py", DOC % 1, (DOC % 1).replace("总计", "Other prose")),
        ("a.py", F + "assert f()==1\n", "# A.\n" + F + "assert f() == 1  # B.\n"),
        ("a.py", F, F + "def test_connection(host):\n    return ping(host)\n"),
        ("a.py", F, F + "def g(n):\n    assert n > 0\n" + MAIN + "    print(f())\n"),
        ("a.rs", RS, RS + "#[cfg(not(test))]\nfn g() {}\n"),
        ("a.js", JS, JS + "describe(item);\n"),
        ("a.go", "package a\n", "package a\nvar a = @\n"),
        ("a.rb", "@", "assert @"),
    ],
)
def test_a_file_whose_tests_are_the_same_is_left_alone(path, old, new):
    source = version(new, "8").encode()
    assert with_earlier_tests(path, version(old, "7").encode(), source) is source


def run(tmp_path, source, *options):
    (tmp_path / "a.py").write_bytes(source)
    command = [sys.executable, "-S", *options, "a.py"]
    return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)


def test_a_new_file_loses_its_tests_and_still_runs(tmp_path):
    tests = "def test_f():\n    assert 0\nassert 0; print(f())\n" + MAIN + "    test_f()\n"
    source = with_earlier_tests("a.py", None, version(DOC % 1 + tests, "8").encode())
    assert b"assert" not in source and b">>>" not in source
    result = run(tmp_path, source)
    assert (result.returncode, result.stdout) == (0, "8\n")


@pytest.mark.parametrize("new", ["def f(): return %d\n", "f = lambda: %d\n"])
def test_a_removed_doctest_runs_again(tmp_path, new):
    old = version(DOC % 1, "7").encode()
    for value, status in ((1, 0), (2, 1)):
        source = with_earlier_tests("a.py", old, (new % value).encode())
        assert run(tmp_path, source, "-B", "-m", "doctest").returncode == status


@pytest.mark.parametrize("path", SAMPLES)
def test_broken_code_raises_nothing(path):
    source, chance = SAMPLES[path].encode(), random.Random(path)
    for _ in range(15):
        at = chance.randrange(100, len(source))
        broken = source[:at] + source[at + chance.randrange(1, 40) :]
        assert source[:20] in with_earlier_tests(path, source, broken)


@pytest.mark.parametrize(
    ("path", "code", "test"),
    [
        ("a.py", b"x = " + b"[" * 3000 + b"]" * 3000 + b"\n", b"assert x\n"),
        ("a.rs", b"mod m {" * 1100 + b"}" * 1100 + b"\n", b"#[test]\nfn t() {}\n"),
    ],
    ids=["python", "rust"],
)
def test_a_deeply_nested_file(path, code, test):
    assert with_earlier_tests(path, code + test, code) == code + b"\n" + test

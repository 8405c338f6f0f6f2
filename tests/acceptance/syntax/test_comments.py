import pytest

from glassfirm.acceptance.syntax.comments import same_code
from glassfirm.acceptance.syntax.faults import faults_in
from tests.acceptance.syntax.samples import SAMPLES, SAVED_AS


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("path", SAMPLES)
def test_comments_are_not_code_and_faults_are(path, saved_as):
    save, text = SAVED_AS[saved_as], SAMPLES[path]
    reworded = text.replace(" quiet\n", " 注释\n\n").replace("quiet way", "new way")
    assert reworded != text
    assert same_code(path, save(text), save(reworded))
    for fault in faults_in(path, save(text), range(99))[::5]:
        assert not same_code(path, save(text), fault.source), fault.diff


@pytest.mark.parametrize("saved_as", ["crlf", "bom"])
@pytest.mark.parametrize("path", SAMPLES)
def test_line_ends_and_a_bom_are_not_code(path, saved_as):
    assert same_code(path, SAMPLES[path].encode(), SAVED_AS[saved_as](SAMPLES[path]))


@pytest.mark.parametrize(
    ("path", "old", "new", "same"),
    [
        ("a.py", "def f():\n  return 1+2", 'def f():\n    """A."""\n    return 1 + \\\n 2', True),
        ("a.py", "", "# A.", True),
        ("a.py", '"""A.\n\n>>> 1\n1\n"""', '"""B.\n\n>>> 1\n1\n"""', True),
        ("a.py", '"""A.\n\n>>> 1\n1\n"""', '"""A.\n\n>>> 1\n2\n"""', False),
        ("a.py", "if a:\n  b\n  c", "if a:\n  b\nc", False),
        ("a.py", "x = 'a b\\n'", "x = 'a  b\\n'", False),
        ("a.py", "x = '# a'", "x = '# b'", False),
        ("a.py", "# A.\rx = 1", "# A.\rx = 2", False),
        ("a.py", "#!/bin/python2\n", "#!/bin/python3\n", False),
        ("a.py", "def f(: # A.", "def f(: # B.", False),
        ("a.js", "function f() { return a }", "function f() { return\na }", False),
        ("a.js", "x = `a ${b}`", "x = `a  ${b}`", False),
        ("a.jsx", "x = <p>a <b/></p>", "x = <p>a<b/></p>", False),
        ("a.ts", "f(1)", "// @ts-ignore\nf(1)", False),
        ("a.go", "package a\n", "//go:build ignore\n\npackage a\n", False),
        ("a.go", "package a\n// Output:\n// 1\n", "package a\n// Output:\n// 2\n", False),
        ("a.rs", "fn f() {}", "/// A.\n/// ```text\n/// 1\n/// ```\nfn f() {}", True),
        ("a.rs", "fn f() {}", "/// ```\n/// f();\n/// ```\nfn f() {}", False),
        ("a.html", "<p>a</p>\n<p>b</p>", "<p>a</p>\n  <!-- A. -->\n<p>b</p>", True),
        ("a.html", "<script>a</script>", "<script>\n// A.\na\n</script>", True),
        ("a.html", "<p>a</p>", "<p>b</p>", False),
        ("a.html", "<style>a{top:0}</style>", "<style>a{top:1px}</style>", False),
        ("a.rb", "1", "1", True),
        ("a.rb", "1", "1 # A.", False),
    ],
)
def test_what_has_meaning(path, old, new, same):
    assert same_code(path, old.encode(), new.encode()) is same


def test_a_deeply_nested_file():
    deep = b"x = " + b"[" * 3000 + b"]" * 3000
    assert same_code("a.js", deep, deep + b" // A.")

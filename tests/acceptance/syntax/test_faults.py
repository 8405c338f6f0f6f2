import ast
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from glassfirm.acceptance.syntax.faults import faults_in, pick
from glassfirm.acceptance.syntax.grammars import scripts_in
from tests.acceptance.syntax.samples import SAMPLES, SAVED_AS
from tests.needs import need, need_modules


def all_faults(path, text=None):
    source = (text or SAMPLES[path]).encode()
    return faults_in(path, source, range(1, source.count(b"\n") + 2))


def changed(path, text):
    return {fault.source.decode() for fault in all_faults(path, text)}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("path", SAMPLES)
def test_a_fault_parses_and_changes_only_an_asked_line(path, saved_as):
    source = SAVED_AS[saved_as](SAMPLES[path])
    lines = source.split(b"\n")
    half = set(random.Random(f"{path} {saved_as}").sample(range(len(lines)), len(lines) // 2))
    reached = set()
    for asked in (half, set(range(len(lines) + 1)) - half):
        for fault in faults_in(path, source, asked):
            pairs = zip(lines, fault.source.split(b"\n"), strict=True)
            assert [n for n, (old, new) in enumerate(pairs, 1) if old != new] == [fault.line]
            assert fault.line in asked
            assert b"quiet" not in lines[fault.line - 1], fault.diff
            assert fault.source.count(b"\r") == source.count(b"\r")
            assert not any(each.root.has_error for each in scripts_in(path, fault.source))
            reached.add(fault.line)
    assert reached == {fault.line for fault in all_faults(path)} != set()


@pytest.mark.parametrize("path", SAMPLES)
def test_each_language_gets_each_kind_of_fault(path):
    kinds = {"arithmetic", "boundary", "comparison", "condition", "logic", "number", "return"}
    assert {fault.kind for fault in all_faults(path)} >= kinds | {"statement", "string"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def double(n): return n * 2"),
        ("a.py", "def f(n): return helper(n)"),
        ("a.py", "def add(self, item): self.items.append(item)"),
        ("a.py", "def __init__(self, size): self.size = size"),
        ("a.py", "def test_connection(host): return ping(host)"),
        ("a.js", "const f = (n) => helper(n)"),
        ("a.js", "function greet(name) { console.log('hello ' + name) }"),
        ("a.ts", "function f(n: Thing): Thing { return helper(n) }"),
        ("a.go", "package a\nfunc f(n int) bool { return helper(n) }"),
        ("a.go", "package a\nfunc f(n int) { fmt.Println(n) }"),
        ("a.rs", "fn f(n: u8) -> Option<u8> { helper(n) }"),
        ("A.java", "class A { String f(int n) { return helper(n); } }"),
    ],
)
def test_a_small_function_gets_two_faults(path, text):
    assert len(changed(path, text) - {text}) >= 2


@pytest.mark.parametrize(
    ("text", "harmless"),
    [
        ("def f(a, b): return a if a > b else b", "a >= b"),
        ("def f(x):\n    if x < 0:\n        x = -x\n    return x", "x <= 0"),
        ("def f(n):\n    while n > 0:\n        n -= 1", "pass"),
        ("def f(n):\n    while n > 0:\n        n -= 1", "n += 1"),
        ("def f(n):\n    m = n + 1\n    return m", "pass"),
        ("def f(n):\n    msg = 'too big'\n    stop(msg)", "X"),
        ("def f(n): return open(n, 'r', encoding='utf-8')", "X"),
        ("def f(n): return get(n, timeout=5)", "6"),
        ("def compare(a, b): return 1 if a > b else -1", "2"),
    ],
)
def test_no_fault_is_equivalent_or_only_crashes_or_hangs(text, harmless):
    faulty = changed("a.py", text)
    assert faulty
    assert not [source for source in faulty if harmless in source]


def test_a_callback_gets_no_spare_fault_and_a_vue_macro_none():
    assert changed("a.js", "rows.map((r) => r.id).length") == {"rows.map((r) => undefined).length"}
    assert changed("a.vue", '<script setup lang="ts">defineProps<{ a: 1 }>();</script>') == set()


def test_a_change_of_several_lines_needs_them_all():
    source = b"def f(a):\n    return g(\n        a + 1,\n    )\n"
    assert {fault.kind for fault in faults_in("a.py", source, [2, 3])} == {"arithmetic", "number"}
    assert b"def f(a):\n    return None\n" in {
        fault.source for fault in faults_in("a.py", source, [2, 3, 4])
    }


def test_a_file_with_no_grammar_differs_from_one_with_no_faults():
    assert faults_in("a.rb", b"1 + 1", [1]) is None
    assert faults_in("a.py", "x = 1".encode("utf-16"), [1]) is None
    assert faults_in("a.py", b"", [1]) == faults_in("a.html", b"<p>1</p>", [1]) == []


@pytest.mark.parametrize("path", SAMPLES)
def test_broken_code_raises_nothing(path):
    source, chance = SAMPLES[path].encode(), random.Random(path)
    for _ in range(15):
        at = chance.randrange(len(source))
        broken = source[:at] + source[at + chance.randrange(1, 40) :]
        assert all(fault.source != broken for fault in faults_in(path, broken, range(99)))


def test_code_beside_a_syntax_error_gets_faults():
    text = "def f(n):\n    return n * 2\n\ndef g(:\n"
    assert text.replace("2", "3") in changed("a.py", text)


def test_deep_and_long_files():
    deep = "x = " + "[" * 3000 + "1" + "]" * 3000
    assert changed("a.js", deep) == {deep.replace("1", "2")}
    wide = all_faults("a.py", "x = " + " + ".join(["a"] * 3000))
    assert len(wide) == 2999
    assert all(len(fault.diff) < 400 and " - " in fault.diff for fault in wide[::500])
    long = b"def f(n):\n    return n * 2\n" * 2500
    assert {fault.line for fault in faults_in("a.py", long, [4000])} == {4000}


def test_a_diff_is_text():
    (fault,) = faults_in("a.py", "# 注\r\n总计 = True\r\n".encode(), [2])
    assert fault.diff == "--- a/a.py\n+++ b/a.py\n@@ -2,1 +2,1 @@\n-总计 = True\n+总计 = False\n"


def test_any_start_of_a_pick_is_spread():
    faults = all_faults("shop.py") + all_faults("shop.go")
    picked = pick(faults, 1000)
    assert Counter(picked) == Counter(faults)
    assert pick(faults[::-1], 12) == picked[:12]
    assert Counter(fault.path for fault in picked[:6]) == {"shop.py": 3, "shop.go": 3}
    assert len({(fault.path, fault.function) for fault in picked[:6]}) == 6
    assert len({fault.kind for fault in picked[:12]}) >= 5
    assert pick(faults, 0) == pick([], 5) == []


def test_grammars_load_only_when_used():
    modules = ", ".join(
        f"glassfirm.acceptance.syntax.{name}" for name in ("faults", "comments", "inline_tests")
    )
    code = f"import sys, {modules}; sys.exit('tree_sitter' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def compiles(folder, *command):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_python_faults_compile():
    trees = [ast.dump(ast.parse(fault.source)) for fault in all_faults("shop.py")]
    assert len({ast.dump(ast.parse(SAMPLES["shop.py"])), *trees}) == len(trees) + 1


def test_go_faults_compile(tmp_path):
    # One package, in which each fault's copy has names of its own.
    for number, fault in enumerate(all_faults("shop.go")):
        source = fault.source
        for name in b"Point double relay join origin again evens total".split():
            source = source.replace(name, b"%b%d" % (name, number))
        (tmp_path / f"f{number}.go").write_bytes(source)
    compiles(tmp_path, need("go"), "build", *(path.name for path in tmp_path.iterdir()))


def test_rust_faults_compile(tmp_path):
    faults = enumerate(all_faults("shop.rs"))
    modules = [b"pub mod m%d {\n%b}\n" % (number, fault.source) for number, fault in faults]
    (tmp_path / "lib.rs").write_bytes(b"".join(modules))
    compiles(tmp_path, need("rustc"), "--crate-type=lib", "--emit=metadata", "lib.rs")


def test_java_faults_compile(tmp_path):
    for number, fault in enumerate(all_faults("Sample.java")):
        (tmp_path / f"F{number}.java").write_bytes(b"package p%d; %b" % (number, fault.source))
    compiles(tmp_path, need("javac"), "-encoding", "utf-8", "-d", ".", *tmp_path.iterdir())


def test_typescript_faults_compile(tmp_path):
    modules = Path(__file__).parents[3] / "web" / "node_modules"
    need_modules(modules)
    for number, fault in enumerate(all_faults("shop.ts")):
        (tmp_path / f"f{number}.ts").write_bytes(fault.source + b"export {};")
    strict = ["--strict", "--noUnusedLocals", "--noUnusedParameters", "--noEmit", "--skipLibCheck"]
    compiles(tmp_path, modules / ".bin" / "tsc", *strict, *tmp_path.iterdir())

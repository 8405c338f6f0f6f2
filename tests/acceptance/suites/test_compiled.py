import re

import pytest

from tests.acceptance.suites.conftest import message, statuses
from tests.needs import need

GO = """
    package a
    import ("fmt"; "os"; "testing")
    func TestPasses(t *testing.T) { t.Log("unseen"); fmt.Println("printed") }
    func TestTable(t *testing.T) {
        t.Run("good one", func(t *testing.T) {})
        t.Run("bad", func(t *testing.T) { t.Error("one is\\nnot two") })
    }
    func TestPanics(t *testing.T) { if os.Getenv("PANIC") != "" { panic("oh") }; t.Skip("later") }
"""
RUST = """
    /// ```
    /// assert!(true);
    /// ```
    pub fn add() {}
    #[test] fn fails() { println!("test fake ... ok"); assert_eq!(1, 2); }
    #[test] #[ignore = "later"] fn skipped() {}
    #[test] #[should_panic] fn panics() { panic!() }
"""


def steady(output):
    """Without times and thread numbers."""
    return re.sub(r"\d+\.\d+s|\(cached\)|\(\d+\)", "", output)


def test_go(project):
    need("go")
    project.write(
        {
            "go.mod": "module example.test/m\ngo 1.19",
            "a/a_test.go": GO,
            "b/b_test.go": 'package b\nimport "testing"\nfunc TestPasses(t *testing.T) {}',
            "c/c.go": "package c",
        }
    )
    for command in ("go test -vet=off -v ./...", "go list ./... && go test -vet=off ./..."):
        code, report = project.run(command)
        assert steady(report.output) == steady(project.plain(command).output)
        assert (code, report.complete, report.ended_by) == (1, True, "")
        assert statuses(report) == {
            "example.test/m/a::TestPasses": "passed",
            "example.test/m/a::TestTable": "failed",
            "example.test/m/a::TestTable/good_one": "passed",
            "example.test/m/a::TestTable/bad": "failed",
            "example.test/m/a::TestPanics": "skipped",
            "example.test/m/b::TestPasses": "passed",
        }
    assert "a_test.go:7: one is" in message(report, "example.test/m/a::TestTable/bad")
    assert project.run("go test -vet=off ./a && exit 7", go_on=True)[0] == 7

    project.write({"c/c_test.go": "package c\nvar x int = missing"})
    for command in (
        "PANIC=1 go test -vet=off ./a",
        "go test -vet=off -failfast ./a",
        "go test ./c",
    ):
        code, report = project.run(command, go_on=True)
        assert code and not report.complete, command
    assert statuses(report) == {"example.test/m/c": "failed"}

    exits = 'package c\nimport ("syscall"; "testing")\nfunc TestA(*testing.T) { syscall.Exit(0) }\n'
    for on_import in ("", "func init() { syscall.Exit(0) }"):
        project.write({"c/c_test.go": exits + on_import})
        code, report = project.run("go test -vet=off ./c")
        assert (code, report.began, report.complete) == (0, True, False)
        assert report.ended_by.startswith("go was ended")
        assert "passed" not in statuses(report).values()


@pytest.fixture
def crates(project):
    need("cargo")
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"',
        "a/src/lib.rs": RUST,
    }
    for name in "ab":
        manifest = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"'
        files |= {f"{name}/Cargo.toml": manifest, f"{name}/tests/it.rs": "#[test] fn same() {}"}
    project.write(files)
    return project


def test_cargo(crates):
    code, report = crates.run("cargo test && exit 7", go_on=True)
    assert statuses(report) == {
        "a/src/lib.rs::fails": "failed",
        "a/src/lib.rs::skipped": "skipped",
        "a/src/lib.rs::panics": "passed",
        "a/src/lib.rs - add": "passed",
        "a/tests/it.rs::same": "passed",
        "b/tests/it.rs::same": "passed",
    }, report.output
    assert (code, report.complete, report.ended_by) == (7, True, "")
    assert "left: 1" in message(report, "a/src/lib.rs::fails")

    # cargo stops at the first target that fails.
    for command in ("cargo test -q -- --test-threads=1", "cargo t -- --test-threads=1 2>/dev/null"):
        code, report = crates.run(command)
        assert (code, report.complete, len(report.tests)) == (101, False, 3)
        assert steady(report.output) == steady(crates.plain(command).output)

    crates.write({"b/tests/it.rs": "#[test] fn same() { std::process::exit(0) }"})
    _, report = crates.run("cargo test -p b")
    assert not report.complete and report.ended_by.startswith("cargo was ended")
    crates.write({"b/tests/it.rs": "fn broken() { missing }"})
    _, report = crates.run("cargo test -p b")
    assert (statuses(report), report.complete) == ({"b/tests/it.rs": "failed"}, False)

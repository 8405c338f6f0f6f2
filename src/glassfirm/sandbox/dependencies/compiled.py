"""Cargo.toml, go.mod and pom.xml. Their tools build from a cache, so installing is downloading."""

import re
import shlex
from xml.etree import ElementTree

from glassfirm.sandbox.dependencies.listing import (
    Listing,
    Unreadable,
    is_inside,
    join,
    strings,
    table,
)
from glassfirm.sandbox.dependencies.manifest import Manifest, Step

_CARGO_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")


def read_cargo(listing: Listing, folder: str) -> Manifest:
    name = join(folder, "Cargo.toml")
    root = listing.toml(name)
    globs = strings(table(root, "workspace").get("members"))
    crates = [folder, *listing.matching(folder, globs, "Cargo.toml")]
    packages = set()
    for crate in crates:
        cargo = listing.toml(join(crate, "Cargo.toml"))
        for section in (cargo, table(cargo, "workspace"), *table(cargo, "target").values()):
            for kind in _CARGO_KINDS:
                for package, given in table(section, kind).items():
                    path = table(given).get("path")
                    if path is None and not table(given).get("workspace"):
                        packages.add(package)
                    elif path is not None and join(crate, str(path)) not in crates:
                        crates.append(join(crate, str(path)))
    settings = listing.present(folder, ["Cargo.lock", ".cargo/config.toml", ".cargo/config"])
    vendored = b"vendored-sources" in listing.read(join(folder, ".cargo/config.toml"))
    # Cargo reads no manifest of a crate without a source file, and that may not be written yet.
    sources = (
        f'cd "$PROJECT" && for crate in {shlex.join(crate or "." for crate in crates)}; do '
        'mkdir -p "$crate/src" && touch "$crate/src/lib.rs"; done'
    )
    return Manifest(
        ecosystem="cargo",
        manager="cargo",
        folder=folder,
        names=(name,),
        inputs=(*settings, *(join(crate, "Cargo.toml") for crate in crates[1:])),
        members=tuple(crates[1:]),
        packages=tuple(sorted(packages)),
        steps=(Step(sources), Step("cargo fetch")) if packages and not vendored else (),
    )


def read_go(listing: Listing, folder: str) -> Manifest:
    name = join(folder, "go.mod")
    text = listing.text(name)
    modules = re.findall(r"^\s*(?:require\s+)?([^\s/]+\S*)\s+(v\d\S*)\s*(?://.*)?$", text, re.M)
    local = set(re.findall(r"(\S+)(?:\s+v\S+)?\s*=>\s*\.", text))
    packages = [f"{path}@{version}" for path, version in modules if path not in local | {"retract"}]
    vendored = listing.has(join(folder, "vendor/modules.txt"))
    # Tidying fetches what a go.mod that was edited by hand leaves out.
    steps = (Step("go mod download"), Step("go mod tidy -e", optional=True))
    return Manifest(
        ecosystem="go",
        manager="go",
        folder=folder,
        names=(name,),
        inputs=(*listing.present(folder, ["go.sum"]), *listing.present("", ["go.work"])),
        packages=tuple(packages),
        steps=steps if packages and not vendored else (),
    )


def read_maven(listing: Listing, folder: str) -> Manifest:
    """Every build needs plugins, so there is always something to download."""
    name = join(folder, "pom.xml")
    try:
        ElementTree.fromstring(listing.read(name))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise Unreadable(f"{name} is not valid XML: {error}.") from None
    modules = [inner for inner in listing.holding("pom.xml") if is_inside(inner, folder)]
    if b"<module>" not in listing.read(name):
        modules = [folder]
    # Surefire fetches its part for JUnit or TestNG only once it has a test to run. So the build
    # is run, with one empty test in place of the sources.
    empty_tests = (
        f'cd "$PROJECT" && for module in {shlex.join(module or "." for module in modules)}; do '
        'rm -rf "$module/src" && mkdir -p "$module/src/test/java" && '
        'echo "public class EmptyTest {}" > "$module/src/test/java/EmptyTest.java"; done'
    )
    maven = 'mvn --batch-mode --quiet --update-snapshots --settings "$HOME/.m2/settings.xml"'
    return Manifest(
        ecosystem="maven",
        manager="mvn",
        folder=folder,
        names=(name,),
        inputs=(*(join(m, "pom.xml") for m in modules[1:]), *listing.under(join(folder, ".mvn"))),
        members=tuple(modules[1:]),
        steps=(
            Step(empty_tests),
            Step(f"{maven} test-compile"),
            Step(f"{maven} --fail-never test", optional=True),
            Step(f"{maven} --fail-never clean verify -DskipTests", optional=True),
        ),
    )

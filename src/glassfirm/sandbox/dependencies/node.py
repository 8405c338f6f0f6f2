"""package.json, for npm, pnpm and Yarn."""

import re
import shlex
from dataclasses import dataclass
from typing import Any

import yaml

from glassfirm.base.config_files import load_json
from glassfirm.sandbox.dependencies.listing import Listing, Unreadable, join, strings, table
from glassfirm.sandbox.dependencies.manifest import Manifest, Step

_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "yarn.lock": "yarn",
    ".yarnrc.yml": "yarn",
}
_SETTINGS = (".npmrc", ".yarnrc", ".pnpmfile.cjs", ".nvmrc", "prisma/schema.prisma")
OWN_SCRIPTS = ("install", "postinstall", "prepare")
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}

# The project's own install scripts build from its sources, which may be half written. They are
# set aside while the dependencies install, and run afterwards where a failure does no harm.
_SET_SCRIPTS_ASIDE = """
for (const file of process.argv.slice(1)) {
  const text = fs.readFileSync(file, "utf8").replace(/^\\uFEFF/, ""), json = JSON.parse(text)
  fs.writeFileSync(file + ".whole", text)
  for (const name of Object.keys(json.scripts || {}))
    if (/^((pre|post)?(install|prepare)|prepublish)$/.test(name)) delete json.scripts[name]
  fs.writeFileSync(file, JSON.stringify(json))
}"""


@dataclass(frozen=True)
class Dependency:
    folder: str
    name: str
    version: str
    optional: bool


@dataclass(frozen=True, kw_only=True)
class NodeManifest(Manifest):
    dependencies: frozenset[Dependency]


def read(listing: Listing, folder: str) -> NodeManifest:
    root = read_package(listing, folder)
    members = listing.matching(folder, _workspace_globs(listing, folder, root), "package.json")
    packages = {folder: root} | {member: read_package(listing, member) for member in members}
    dependencies = frozenset(
        Dependency(place, name, str(version), optional=kind == "optionalDependencies")
        for place, package in packages.items()
        for kind in ("dependencies", "devDependencies", "optionalDependencies")
        for name, version in table(package, kind).items()
    )
    own = {str(package.get("name")) for package in packages.values()}
    foreign = sorted({dependency.name for dependency in dependencies} - own)
    manager, version = _manager(listing, folder, root)
    inputs = listing.present(folder, [*_LOCKS, *_SETTINGS])
    for patches in ("patches", ".yarn/patches"):
        inputs += listing.under(join(folder, patches))
    inputs += _local_packages(listing, dependencies) + _own_scripts(listing, packages)
    steps = _steps(packages, manager, version) if dependencies else ()
    return NodeManifest(
        ecosystem="node",
        manager=manager,
        folder=folder,
        names=(join(folder, "package.json"),),
        inputs=(*inputs, *(join(member, "package.json") for member in members)),
        members=tuple(members),
        packages=tuple(foreign),
        steps=steps,
        offline=not foreign and manager == "npm",
        dependencies=dependencies,
    )


def read_package(listing: Listing, folder: str) -> dict[str, Any]:
    name = join(folder, "package.json")
    try:
        package = load_json(listing.text(name))
    except ValueError as error:
        raise Unreadable(f"{name} is not valid JSON: {error}.") from None
    if not isinstance(package, dict):
        raise Unreadable(f"{name} must hold a JSON object.")
    return package


def _workspace_globs(listing: Listing, folder: str, root: dict[str, Any]) -> list[str]:
    name = join(folder, "pnpm-workspace.yaml")
    if not listing.has(name):
        return strings(root.get("workspaces")) or strings(table(root, "workspaces").get("packages"))
    try:
        return strings(table(yaml.safe_load(listing.text(name))).get("packages"))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise Unreadable(f"{name} is not valid YAML: {error}") from None


def _local_packages(listing: Listing, dependencies: frozenset[Dependency]) -> list[str]:
    """The archives and manifests that `file:` and `link:` lead to."""
    names: list[str] = []
    for dependency in dependencies:
        if local := re.fullmatch(r"(?:file|link|portal):(.+)", dependency.version):
            place = join(dependency.folder, local[1])
            names += filter(listing.has, (place, join(place, "package.json")))
    return sorted(names)


def _own_scripts(listing: Listing, packages: dict[str, dict[str, Any]]) -> list[str]:
    """The files that the project's install scripts name."""
    names = (
        join(place, word)
        for place, package in packages.items()
        for script in OWN_SCRIPTS
        for word in re.findall(r"[\w./-]+", str(table(package, "scripts").get(script, "")))
    )
    return list(filter(listing.has, names))


def _manager(listing: Listing, folder: str, root: dict[str, Any]) -> tuple[str, str]:
    """The package manager, and the start of the version that is needed (empty for any)."""
    named = re.match(r"(npm|pnpm|yarn)@(\d+(?:\.\d+){0,2})", str(root.get("packageManager")))
    if named:
        return named[1], named[2]
    manager = next((m for lock, m in _LOCKS.items() if listing.has(join(folder, lock))), "npm")
    if manager == "pnpm":
        lock = re.match(r"lockfileVersion: '?(\d)", listing.text(join(folder, "pnpm-lock.yaml")))
        return manager, _PNPM_FOR_LOCK.get(lock[1], "") if lock else ""
    if manager == "yarn":
        modern = b"__metadata:" in listing.read(join(folder, "yarn.lock"))
        return manager, "4" if modern or listing.has(join(folder, ".yarnrc.yml")) else "1"
    return manager, ""


def _steps(packages: dict[str, dict[str, Any]], manager: str, version: str) -> tuple[Step, ...]:
    """Each install keeps to the lock file as far as that still agrees with the manifests."""
    files = shlex.join(join(place, "package.json") for place in packages)
    set_aside = f'cd "$PROJECT" && node -e {shlex.quote(_SET_SCRIPTS_ASIDE)} {files}'
    put_back = f'cd "$PROJECT" && for file in {files}; do mv "$file.whole" "$file"; done'
    if manager == "npm":
        steps = [Step(set_aside), Step("npm install --include=dev")]
    elif manager == "pnpm":
        install = "pnpm install --no-frozen-lockfile --reporter=append-only"
        steps = [_provide("pnpm", "pnpm", version), Step(set_aside), Step(install)]
    elif version.partition(".")[0] == "1":
        install = "yarn install --non-interactive --no-progress"
        steps = [_provide("yarn", "yarn", version), Step(set_aside), Step(install)]
    else:
        install = "yarn install --no-immutable"
        steps = [_provide("yarn", "@yarnpkg/cli-dist", version), Step(set_aside), Step(install)]
    steps.append(Step(put_back))
    for place, package in packages.items():
        for script in OWN_SCRIPTS:
            if script in table(package, "scripts"):
                run = f'cd "$PROJECT"/{shlex.quote(place)} && {manager} run {script}'
                name = f"The {script} script of {join(place, 'package.json')}"
                # `prepare` mostly sets up git hooks, which fails in a copy and does no harm.
                steps.append(Step(run, True, None if script == "prepare" else name))
    return tuple(steps)


def _provide(program: str, package: str, version: str) -> Step:
    """Installs the package manager itself, unless the person has that version of it."""
    wanted = f"{version}.*" if version else "[0-9]*"
    return Step(
        f'cd "$TMPDIR"; case "$({program} --version 2>/dev/null)." in {wanted}) ;; '
        f'*) npm install --global --prefix "$TOOLS" {package}@{version or "10"} ;; esac'
    )

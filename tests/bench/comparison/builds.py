"""Builds a program for a tool, or finds the build that an earlier run has left."""
import hashlib
import pathlib
import shlex
import shutil
import sys

from common.process import Failure, output_of
from comparison.programs import LANGUAGES, Program, Recipe
from comparison.tools import Build


def _fingerprint(program: Program, build: Build) -> str:
    """Changes with the recipe, the wrapper, and the files in the directory or the headers beside the sources."""
    recipe = program.recipe
    files = [*recipe.sources, *(header for source in recipe.sources for header in source.parent.glob("*.h*")),
             *(recipe.directory.rglob("*") if recipe.directory else ())]
    states = sorted((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files
                    if file.is_file() and ".git" not in file.parts)
    wrappers = [pathlib.Path(shutil.which(command)) for command in build.wrapper[:1]]
    digest = hashlib.sha256(repr((recipe, bool(program.ranks), build, states, wrappers)).encode())
    for wrapper in wrappers:
        digest.update(wrapper.read_bytes())
    return digest.hexdigest()[:12]


def _write_compilers(recipe: Recipe, build: Build, directory: pathlib.Path) -> dict[str, str]:
    """Each is a script, since makefiles may take a compiler to be one word."""
    directory.mkdir()
    wrapper = [*map(shutil.which, build.wrapper[:1]), *build.wrapper[1:]]
    options = build.every_function if recipe.hooks_every_function else ()
    compilers = recipe.toolchain.compilers()
    for compiler in compilers.values():
        script = directory / compiler
        script.write_text(f'#!/bin/sh\nexec {shlex.join([*wrapper, *options, compiler, *build.flags])} "$@"\n')
        script.chmod(0o755)
    return {variable: str(directory / compiler) for variable, compiler in compilers.items()}


def _compile(program: Program, compilers: dict[str, str], tree: pathlib.Path) -> None:
    """The last of the sources' languages in LANGUAGES links."""
    tree.mkdir()
    sources, flags = program.recipe.sources, program.recipe.flags
    commands = {suffix: compilers[variables[bool(program.ranks)]] for suffix, variables in LANGUAGES.items()}
    objects = [f"{number}.o" for number in range(len(sources))]
    for source, name in zip(sources, objects):
        output_of(commands[source.suffix], "-c", source, "-o", name, *flags, directory=tree)
    suffixes = {source.suffix for source in sources}
    linker = [command for suffix, command in commands.items() if suffix in suffixes][-1]
    output_of(linker, *objects, "-o", program.executable, *flags, directory=tree)


def built(program: Program, build: Build, store: pathlib.Path) -> pathlib.Path:
    """The directory that holds the executable and whatever came with it."""
    recipe = program.recipe
    home = store / f"{program.name}-{build.name}-{_fingerprint(program, build)}"
    tree, done = home / "tree", home / "done"
    if not done.exists():
        if recipe.directory:
            print(f"building {home.name}", file=sys.stderr)
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        compilers = _write_compilers(recipe, build, home / "compilers")
        try:
            if recipe.directory:
                shutil.copytree(recipe.directory, tree, ignore=shutil.ignore_patterns(".git"),
                                ignore_dangling_symlinks=True)
                output_of("sh", "-ec", recipe.command, directory=tree, variables=compilers)
            else:
                _compile(program, compilers, tree)
        except Failure as failure:
            raise Failure(f"the build failed: {failure}") from failure
        done.touch()
    if not shutil.which(tree / program.executable):
        raise Failure(f"the build made no executable {program.executable}")
    return tree

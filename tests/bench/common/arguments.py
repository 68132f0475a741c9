"""What the command lines of all benchmarks share."""
import argparse
import os
import pathlib
import shutil
from collections.abc import Callable


def positive(kind: type) -> Callable[[str], float]:
    def convert(text: str) -> float:
        value = kind(text)
        if not 0 < value < float("inf"):
            raise ValueError(text)
        return value

    convert.__name__ = "positive whole number" if kind is int else "positive number"
    return convert


def new_parser(description: str, epilog: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, epilog=epilog,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--prefix", type=pathlib.Path, metavar="DIR", help="where instr is installed, if not on PATH")
    return parser


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Afterwards instr's commands are on PATH."""
    options = parser.parse_args()
    if options.prefix:
        if not shutil.which(options.prefix / "bin/instr"):
            parser.error(f"--prefix: there is no {options.prefix / 'bin/instr'}")
        os.environ["PATH"] = f"{options.prefix.resolve() / 'bin'}{os.pathsep}{os.environ['PATH']}"
    elif not shutil.which("instr"):
        parser.error("instr is not on PATH: give --prefix")
    return options

"""Runs clang-tidy on every source of a build, except those that have passed before as they now stand."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", "--extra-arg=-Wno-unknown-warning-option"]


def compiler_and_flags(entry: dict[str, str]) -> list[str]:
    command = shlex.split(entry["command"])
    return command[: command.index("-o")]


def fingerprint(entry: dict[str, str], rules: bytes) -> str:
    """A hash of all that the verdict depends on, which is the same wherever the checkout is."""
    command = [*compiler_and_flags(entry), entry["file"]]
    # Comments and macro definitions stay in, since NOLINT and the macro checks depend on them.
    source = subprocess.check_output([*command, "-E", "-C", "-dD", "-w"], cwd=entry["directory"])
    content = rules + " ".join(TIDY + command).encode() + source
    return hashlib.sha256(content.replace(bytes(ROOT), b"")).hexdigest()


def passes(entry: dict[str, str], cache: Path, rules: bytes) -> bool:
    passed_before = cache / fingerprint(entry, rules)
    if passed_before.exists():
        return True
    command = [*TIDY, entry["file"], "--", *compiler_and_flags(entry)[1:]]
    result = subprocess.run(command, cwd=entry["directory"], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return False
    passed_before.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with compile_commands.json")
    parser.add_argument("cache", type=Path, help="where passes are remembered")
    parser.add_argument("only", type=Path, nargs="*", help="check just these files or folders")
    arguments = parser.parse_args()

    arguments.cache.mkdir(parents=True, exist_ok=True)
    rules = subprocess.check_output([TIDY[0], "--version"]) + (ROOT / ".clang-tidy").read_bytes()
    wanted = [path.resolve() for path in arguments.only] or [ROOT]
    # A source that is built several ways is checked once. CUDA's kernels are checked as the host runner builds them.
    entries = {
        entry["file"]: entry
        for entry in reversed(json.loads((arguments.build / "compile_commands.json").read_text()))
        if "nvcc" not in entry["command"] and any(Path(entry["file"]).resolve().is_relative_to(path) for path in wanted)
    }.values()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda entry: passes(entry, arguments.cache, rules), entries))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} sources are clean")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())

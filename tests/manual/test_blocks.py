"""Runs the manual's commands as they are written, and compiles its examples."""

import itertools
import re
import shlex
import shutil
from pathlib import Path

import pytest

from support.machine import require
from support.manual import PAGES, blocks, check_output, text_of
from support.process import ENVIRONMENT, run, succeed
from support.programs import ROOT, need, need_sqlite

pytestmark = pytest.mark.unsanitized

# What the manual takes a reader to have, beside the programs.
FILES = {
    "Makefile": "changed:\n\ttouch changed\n",
    "game.lua": "local function step() end\nstep()\n",
    "server.py": "def serve(): pass\nserve()\n",
    "app.js": "for (let i = 0; i < 1e6; i++) Math.sqrt(i);\n",
    "game.cpp": '#include <easy/profiler.h>\nint main() { EASY_BLOCK("play"); }\n',
}
TOOLS = {"lua5.4", "node", "sqlite3", "make"}
MISTAKE = re.compile(r"^tickline: .*(matches (no|only)|cannot|has appeared|was absent|never loaded|no rows)",
                     re.MULTILINE)


def script_of(page):
    text = "".join(block.text for block in blocks(page, "sh") if not block.note)
    return re.sub(r"(?m)^\./dev .*\n", "", text)


def pages_with(has):
    return pytest.mark.parametrize("page", filter(has, PAGES), ids=lambda page: page.name)


@pytest.fixture
def desk(unprivileged, build, linking, prefix):
    """Fills the directory, and gives a way to run a script there."""
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy(Path(__file__).with_name("reader.sh"), ".")
    shutil.copy(ROOT / "tests/captures/game-2.1.prof", "game.prof")
    for name, text in FILES.items():
        Path(name).write_text(text)
    for name in "server", "your-program":
        shutil.copy(build("manual/server.cpp"), name)
    shutil.copy(build(str(ROOT / "examples/game/game.c"), *linking["static"]), "game")
    modules, = prefix.glob("**/pkgconfig")
    variables = {**ENVIRONMENT, "PATH": f"{prefix}/bin:/usr/bin:{ENVIRONMENT['PATH']}",
                 "PKG_CONFIG_PATH": modules, "LD_LIBRARY_PATH": modules.parent}
    options = {"env": variables, **unprivileged.options}
    return lambda script: run(["bash", "-c", f". ./reader.sh\n{script}"], **options)


@pages_with(script_of)
def test_commands_run_and_print_what_is_shown(desk, page):
    script = script_of(page)
    for tool in TOOLS.intersection(script.split()):
        need_sqlite() if tool == "sqlite3" else need(tool)
    if re.search(r"-p PID.* -f | -f .*-p PID", script):
        require("ptrace of other processes")
    if "--table samples" in script:
        require("perf events for ordinary users")
    if re.search(r"run\.tick|read capture\.tick|\Atickline (export|view)", script):
        script = "tickline record -f serve -- ./server\ncp capture.tick run.tick\n" + script
    result = desk(script)
    assert result.status == 0 and not MISTAKE.search(result.err), result.err
    check_output(page, result.out)


@pages_with(lambda page: blocks(page, "c"))
def test_c_compiles(page):
    for block in blocks(page, "c"):
        succeed([need("gcc"), "-std=c11", "-Wall", "-Werror", "-fsyntax-only", "-I", ROOT / "include",
                 "-xc", "-"], feed=block.text)


@pages_with(lambda page: blocks(page, "cmake"))
def test_cmake_configures(prefix, page):
    for index, block in enumerate(blocks(page, "cmake")):
        Path("CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.19)
            project(game C)
            add_executable(game {ROOT}/examples/game/game.c)
            {block.text}""")
        succeed(["cmake", "-B", index, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}",
                 f"-DFETCHCONTENT_SOURCE_DIR_TICKLINE={ROOT}"])


@pages_with(blocks)
def test_no_block_escapes_every_check(page):
    for block in blocks(page):
        assert block.kind in ("sh", "output", "c", "cmake", "json", "text") or block.note, block.text
        assert block.kind != "output" or script_of(page) or any(
            other.note.startswith("run by ") for other in blocks(page)), block.text
        if block.note.startswith("run by "):
            assert f"docs/{page.name}" in (ROOT / block.note.removeprefix("run by ")).read_text()
        else:
            assert not block.note or block.note.startswith("not run: ")


def check_words(tickline, words):
    assert all((ROOT / word).exists() for word in words if re.match(r"(tools|examples)/", word)), words
    if words[0] == "./dev":
        assert f"./dev {words[1]} " in (ROOT / "dev").read_text()
    if words[0] == "tickline":
        own = words[1:words.index("--")] if "--" in words else words[1:]
        # Options are read in order, so a wrong one is met before this.
        tickline.output(*own, "--help")
    if words[:3] == ["sudo", "apt-get", "install"]:
        assert all(word in text_of("tools/packages.txt").split() for word in words[3:] if "/" not in word)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_commands_that_are_not_run_name_real_things(tickline, page):
    for block in blocks(page, "sh"):
        for line in block.text.replace("\\\n", "").splitlines():
            words = list(itertools.takewhile("|".__ne__, shlex.split(line, comments=True)))
            if words and (block.note or words[0] != "tickline"):
                check_words(tickline, words)

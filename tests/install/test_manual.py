"""Help, the installed man pages, and completion in real shells."""

import os
import re
import select
from pathlib import Path

import pytest

from support.machine import require
from support.process import ENVIRONMENT, TIMEOUT, run, started
from support.programs import need, need_file

BASH_COMPLETION = "/usr/share/bash-completion/bash_completion"
# What is typed after `tickline`, and the arguments that result.
COMPLETIONS = {
    "expo\t--to sysp\t": "export|--to|sysprof",
    "export --to=sv\t": "export|--to=svg",
    "export --to svg --wei\tbl\t": "export|--to|svg|--weight|blocked",
    "export -o a\t": "export|-o|a capture.tick",
    "export --output=a\t": "export|--output=a capture.tick",
    "report -s wo\ta\t": "report|-s|worst|a capture.tick",
    "report --thread a\t": "report|--thread|a",
    "diff a\ta\t": "diff|a capture.tick|a capture.tick",
    "record --runt\tmo\t--meter ma\t": "record|--runtime|mono|--meter|mallocs",
    "record -f x::y --arg f@arg0:str --hea\t": "record|-f|x::y|--arg|f@arg0:str|--heap",
    "record -f work -- sha224s\t": "record|-f|work|--|sha224sum",
    "record --heap ./ga\ta\t": "record|--heap|./game|a capture.tick",
    "record ./game --runt\t": "record|./game|--runt",
    "help doc\t": "help|doctor",
    "--vers\t": "--version",
}


def commands(tickline):
    names = re.findall(r"^  (\w+) ", tickline.output("--help"), re.MULTILINE)
    assert {"record", "export", "help"} <= set(names)
    return names


def page(prefix, name):
    variables = {**ENVIRONMENT, "MANPATH": prefix / "share/man", "MANWIDTH": "200"}
    man = need("man")
    require("a man that is no stand-in")
    result = run([man, "--warnings=w", name], env=variables)
    assert (result.status, result.err) == (0, "")
    return " ".join(result.out.split())


def test_each_page_says_all_that_help_does(prefix, tickline):
    overview = page(prefix, "tickline")
    for command in commands(tickline):
        assert f"tickline-{command}(1)" in overview
        text = page(prefix, f"tickline-{command}")
        usage = tickline.output(command, "--help")
        assert usage == tickline.output("help", command)
        assert f"Examples:\n  tickline {command}" in usage
        for line in usage.removeprefix("Usage:").splitlines():
            assert line in ("Options:", "Examples:") or " ".join(line.split()) in text


def test_documents_that_cannot_be_written(tickline):
    tickline("help", "--write", "absent").assert_error(1, "absent/tickline-", "No such file")


def read_until(terminal, pattern):
    seen = ""
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], TIMEOUT)[0], seen
        seen += os.read(terminal, 4096).decode()
    return found


@pytest.mark.parametrize("shell", ["bash", "bash-completion", "zsh"])
def test_completion(prefix, own_directory, shell):
    Path("a capture.tick").touch()
    Path("game").touch(0o755)
    share = prefix / "share"
    command = ["bash", "--norc"]
    if shell == "bash":
        setup = f". {share}/bash-completion/completions/tickline"
    elif shell == "zsh":
        command = [need("zsh"), "-f"]
        setup = f"fpath+=({share}/zsh/site-functions); autoload compinit; compinit -u -D"
    else:
        setup = f"XDG_DATA_DIRS={share}; . {need_file(BASH_COMPLETION)}"
    setup += '; tickline() { local IFS="|"; echo "got<$*>"; }; PS1=rea"dy>"'

    terminal, inner = os.openpty()
    variables = {**ENVIRONMENT, "TERM": "dumb", "HOME": own_directory}
    results = {}
    with open(terminal), open(inner), started(["setsid", "--wait", "--ctty", *command], env=variables,
                                              stdin=inner, stdout=inner, stderr=inner):
        os.write(terminal, f"{setup}\n".encode())
        read_until(terminal, "ready>")
        for typed in COMPLETIONS:
            os.write(terminal, f"tickline {typed}\n".encode())
            results[typed] = read_until(terminal, r"(?s)got<(.*)>\r\n.*ready>")[1]
    # zsh ends an option that takes a value with "=", and bash with a space.
    for typed, expected in COMPLETIONS.items():
        assert results[typed].replace("=", "|") == expected.replace("=", "|"), typed

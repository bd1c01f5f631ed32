"""The agent does not show to the program, or to what that runs."""

import re
import shutil

import pytest

from support.machine import require
from support.process import succeed
from support.programs import need


@pytest.fixture(scope="session")
def programs(build):
    return {"dynamic": build("harm/environment.c"), "static": build("harm/environment.c", "-static"),
            "static-pie": build("harm/environment.c", "-static-pie")}


@pytest.mark.parametrize("kinds, hooked", [("dynamic dynamic", 2), ("dynamic static", 1),
                                           ("dynamic static-pie", 1),
                                           ("static", 1), ("static dynamic static", 2)])
def test_each_program_has_the_environment_that_it_has_alone(tickline, programs, kinds, hooked):
    if kinds.startswith("static"):
        require("ptrace of children")
    command = [programs[kind] for kind in kinds.split()]
    result = tickline.record(command, "-f", "show")
    assert (result.status, result.out) == (0, succeed(command)), result.err
    assert tickline.whole_report().calls("show") == hooked
    assert ("1 program ran without" in result.err) == (hooked < len(command))


def test_a_script_whose_interpreter_is_static(tickline, programs, own_directory):
    script = own_directory / "script"
    script.write_text(f"#! {programs['static']} {shutil.which('true')}\n")
    script.chmod(0o755)
    assert tickline.record(["env", script], "-f", "show").out == succeed(["env", script])


def test_a_static_child_keeps_its_zones(tickline, build, linking):
    program = build("harm/worker.c", "-static", *linking["static"])
    assert tickline.profile(["env", program], "-f", "work").calls("zone") == 300_000


def test_ldd_lists_no_agent(tickline, programs):
    def libraries(text):
        return re.sub(r"\(0x\w+\)", "", text)

    loader = re.search(r"^\s*(/\S*ld-linux\S*)", succeed([need("ldd"), programs["dynamic"]]), re.MULTILINE)[1]
    for command in ["ldd", programs["dynamic"]], ["env", loader, "--list", programs["dynamic"]]:
        assert libraries(tickline.record(command, "-f", "*!main").out) == libraries(succeed(command))


@pytest.mark.parametrize("flags", [["-f", "main"], ["-f", "main", "--runtime", "boehm"]])
@pytest.mark.needs("AddressSanitizer")
def test_address_sanitizer_with_default_options_of_the_programs_own(tickline, build, flags):
    program = build("harm/sanitized.c", "-fsanitize=address")
    assert tickline.profile([program], *flags).calls("main") == 1

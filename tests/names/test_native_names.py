"""Native code gets its right name, or none."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest

from support.machine import USER_NAMESPACE
from support.process import ENVIRONMENT, succeed


@pytest.fixture
def native(build):
    return build("names/native.c")


@pytest.fixture
def plugins(build, sampler):
    for name in ("alpha", "omega"):
        shutil.copy(build("names/plugin.c", f"-DWORK={name}"), f"{name}.so")
        os.chmod(f"{name}.so", 0o777)


def strip(program):
    succeed(["objcopy", "--only-keep-debug", program, "program.debug"])
    succeed(["objcopy", "--strip-all", program, "program"])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_inlined_functions_and_lines(sample, build, compiler):
    stacks = sample([build("names/native.c", compiler=compiler), "inlined"])
    assert stacks.through("_start", "main", "outer", "middle", "inner") > 100 and not stacks.warnings
    hottest = stacks.report["samples"]["lines"][0]
    assert "the hot line" in Path(hottest["file"]).read_text().splitlines()[hottest["line"] - 1]


def test_stacks_lead_through_a_signal(sample, native):
    assert sample([native, "signal"]).through("_start", "interrupted", "raise", "handler") > 100


def test_stacks_lead_through_the_plt(sample, native):
    assert sample([native, "plt"]).through("_start", "call_library", "getppid@plt") > 100


@pytest.mark.needs("an x86_64 processor")
@pytest.mark.parametrize("flag", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
@pytest.mark.parametrize("function", ["bare", "roomy", "framed"])
def test_stacks_lead_out_of_assembly_without_unwind_information(sample, build, function, flag):
    stacks = sample([build("names/frameless.c", flag), function])
    assert stacks.through(function) > 100
    callers = {stack[:stack.index(function)][-2:] for stack in stacks if function in stack}
    assert callers == {("main", "caller")}


def test_stacks_lead_through_the_vdso(sample, native):
    stacks = sample([native, "vdso"])
    assert stacks.through("_start", "read_clock") > 100
    assert any(function["module"] == "linux-vdso.so.1" for function in stacks.report["samples"]["functions"])


def test_stubs_vanish_and_the_agent_has_one_name(sample, native):
    stacks = sample([native, "hooked"], "-f", "tiny")
    assert stacks.through("_start", "call_tiny", "tiny", "[tickline]") > 100
    assert stacks.report["samples"]["truncated"] < 10 and "[jit]" not in stacks.names()


def test_stripped_functions_are_grouped_by_their_bounds(sample, native):
    strip(native)
    start = re.search(r"0*(\w+) t outer\n", succeed(["nm", native]))[1]
    assert sample(["./program", "inlined"]).through(f"program+0x{start}") > 100


def test_a_linked_debug_file_is_used(sample, native):
    strip(native)
    succeed(["objcopy", "--add-gnu-debuglink=program.debug", "program"])
    assert sample(["./program", "inlined"]).through("outer", "middle", "inner") > 100


@pytest.mark.parametrize("served", ["program.debug", "alpha.so"])
def test_a_slow_debuginfod_server_costs_no_samples(sample, native, plugins, debuginfod, served):
    strip(native)
    build_id = re.search(r"Build ID: (\w+)", succeed(["readelf", "-n", native]))[1]

    def answer(path):
        if path != f"/buildid/{build_id}/debuginfo":
            return None
        time.sleep(0.5)
        return Path(served).read_bytes()

    stacks = sample(["./program", "inlined"], env=debuginfod(answer))
    if served == "program.debug":
        assert stacks.through("outer", "middle", "inner") > 100 and not stacks.warnings
    else:
        assert "another build" in stacks.warnings and not stacks.names() & {"alpha", "outer"}


def test_unloaded_libraries_keep_their_names(sample, native, plugins):
    stacks = sample([native, "steps", "+./alpha.so", "-", "+./omega.so", "-", "rm alpha.so omega.so"])
    assert 100 < stacks.through("main", "enter", "alpha") < 200
    assert 100 < stacks.through("main", "enter", "omega") < 200


@pytest.mark.parametrize("replace", ["cp omega.so alpha.so", "mv omega.so alpha.so"])
def test_a_replaced_library_never_gets_the_new_names(sample, native, plugins, replace):
    stacks = sample([native, "steps", "+./alpha.so", "-", replace])
    assert "omega" not in stacks.names()
    assert stacks.through("alpha") > 100 or re.search("alpha.so was (overwritten|replaced)", stacks.warnings)


def test_a_replaced_program_keeps_its_names(sample, native, plugins):
    shutil.copy(native, "program")
    stacks = sample(["./program", "steps", "+./alpha.so", "cp omega.so new; mv new program", "+./omega.so"])
    assert stacks.through("main", "follow", "omega") > 100


@pytest.mark.needs("mounts in a user namespace")
def test_another_mount_namespace(sample, plugins, native):
    script = f"mount -t tmpfs none /mnt && cp alpha.so /mnt && exec {native} steps +/mnt/alpha.so 'sleep 0.2'"
    command = [*USER_NAMESPACE, "--mount", "sh", "-c"]
    assert sample([*command, script]).through("main", "enter", "alpha") > 100


@pytest.mark.parametrize("section", [".debug_info", ".debug_line", None])
def test_damage_is_told_and_the_rest_kept(sample, native, section):
    if section:
        Path("noise").write_bytes(b"\xf7" * 500)
        succeed(["objcopy", f"--update-section={section}=noise", native, "program"])
    else:
        shutil.copy(native, "program")
        os.truncate("program", os.path.getsize("program") - 3000)
    stacks = sample(["./program", "inlined"])
    assert re.search("program (has damaged DWARF|is cut off or damaged)", stacks.warnings)
    assert stacks.through("__libc_start_main", *["outer"] * bool(section)) > 100


@pytest.mark.needs("samples of the kernel", "the kernel's addresses")
def test_the_kernel_is_named(sample, tickline):
    stacks = sample(["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=60"], by=tickline)
    assert stacks.through("vfs_read") > stacks.report["samples"]["count"] / 2


def test_stacks_lead_through_the_hooks_of_processes_that_end_at_once(sample, build):
    command = ["sh", "-c", 'for i in $(seq 60); do "$0"; done', build("names/short_lived.c")]
    stacks = sample(command, "-f", "step", "--sample", "4000")
    assert stacks.through("_start", "main", "step", "[tickline]") > 30
    assert stacks.through("[jit]") < stacks.through("step") / 20


@pytest.mark.unsanitized
def test_a_program_that_ends_as_its_file_is_opened_keeps_its_names(tickline, build):
    program = build("names/last_moment.c")
    variables = {**ENVIRONMENT, "LD_PRELOAD": f"{program}.so"}
    report = tickline.profile([program], "--heap", "--sample", "0", env=variables)
    assert [site["stack"][:2] for site in report["heap"]["sites"]] == [["leak", "main"]], report["warnings"]

"""A plugin that holds libtickline can be unloaded and replaced, and what it has recorded stays."""

import shutil

import pytest

from support.process import succeed
from support.programs import ROOT, built_library, profiler_archive

pytestmark = pytest.mark.unsanitized


@pytest.mark.parametrize("link, order, mode", [
    ("static", "replace", "dump"), ("static", "overlap", "dump"), ("static", "replace", "record"),
    ("static", "overlap", "hooked"), ("shared", "replace", "dump")])
def test_reloading_runs_the_new_code(tickline, build, linking, link, order, mode):
    for version, name in enumerate(["one.so", "two.so"], 1):
        shutil.copy(build("harm/reloaded.cpp", "-shared", "-fPIC", "-O0", f"-DVERSION={version}",
                          "-DBUILD_WITH_EASY_PROFILER", *linking[link]), name)
    host = [build("harm/reloader.c"), order]
    flags = ["-f", "*!plugin_update"] if mode == "hooked" else ["--sample", "0"]
    growth_kb = int(succeed([*host, "dump"] if mode == "dump" else tickline.record_command(host, *flags)))
    assert growth_kb < 8192  # The recording itself takes some.
    report = tickline.whole_report()
    assert [report.calls(name) for name in ("template", "member", "easy")] == [160] * 3
    assert len(report.spans("member")) == 1


def put_plugins(build, *flags):
    for version, name in enumerate(["one.so", "two.so"], 1):
        shutil.copy(build("harm/hooking_plugin.c", "-shared", "-fPIC", f"-DVERSION={version}", *flags), name)


@pytest.mark.parametrize("flags", [None, ["-f", "*!plugin_update"], ["-f", "main"]])
def test_a_plugin_that_the_profiler_has_hooked(tickline, build, flags):
    put_plugins(build, f"-I{ROOT}/include")
    host = [build("harm/profiled_plugins.c", *built_library("tickline-profiler"))]
    assert succeed(tickline.record_command(host, *flags) if flags else host) == "1:1 1:1 2:1 2:1 1:1 2:1 "


def test_a_plugin_that_holds_the_profiler(build, prefix):
    put_plugins(build, "-DHOOKS", *profiler_archive(prefix))
    succeed([build("harm/reloader.c"), "replace"])

"""A plugin that holds libtickline can be unloaded and replaced, and what it has recorded stays."""

import shutil

import pytest

from support.process import succeed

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

"""Captures open on either architecture."""

import pytest

from support.emulation import HOST_BUILD, ROOT, SYSROOT
from support.machine import require
from support.programs import need
from support.tickline import Tickline

pytestmark = pytest.mark.needs("an emulated build")

QUERY = """create table t(x); with recursive n(i) as (select 1 union all select i + 1 from n limit 500)
           insert into t select i from n; select sum(x) from t"""


@pytest.fixture
def host():
    require("a build for the host")
    return Tickline(HOST_BUILD / "bin/tickline")


@pytest.mark.parametrize("is_from_arm", [True, False], ids=["from_arm", "from_host"])
def test_both_builds_give_the_same_report(tickline, host, is_from_arm):
    writer, sqlite = (tickline, SYSROOT / "usr/bin/sqlite3") if is_from_arm else (host, need("sqlite3"))
    report = writer.profile([sqlite, "file.db", QUERY], "-f", "sqlite3_*", "--arg", "sqlite3_step@ret:i32",
                            "--heap", "--io")
    assert report.calls("sqlite3_step") and report["heap"]["allocations"] and report["io"]["written_bytes"]
    for flags in [], ["--tree", "--by-thread", "--by-arg", "ret"]:
        assert tickline.report(*flags) == host.report(*flags)


@pytest.mark.parametrize("name", ["values-2.1.prof", "writer-2026-bigendian.syscap", "cli-primes.syscap"])
def test_foreign_captures_too(tickline, host, name):
    path = ROOT / "tests/captures" / name
    assert tickline.report(path) == host.report(path)

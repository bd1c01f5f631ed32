"""The counters that every recording polls."""

import re

import pytest

from support.machine import USER_NAMESPACE, require, run_alone
from support.process import succeed
from support.tickline import MS

PLAIN = ("--sample", "0")
SIZE = 40 << 20


def polled(report, category):
    """By pid, then by name."""
    found = {}
    for counter in report["counters"]:
        if counter["category"] == category:
            found.setdefault(counter["pid"], {})[counter["name"]] = counter
    return found


def test_figures_of_a_process(unprivileged, habits):
    [process] = polled(unprivileged.profile([habits, "use_resources"], *PLAIN), "process").values()
    assert SIZE <= process["resident_bytes"]["max"] < SIZE + (8 << 20)
    assert SIZE <= process["read_bytes"]["last"] < SIZE + 100_000
    assert process["written_bytes"]["last"] == 1234567
    assert SIZE // 4096 <= process["minor_faults"]["last"] < SIZE // 4096 + 2000
    assert process["cpu_ns"]["min"] == 0 and process["cpu_ns"]["last"] >= 100 * MS
    assert process["cpu_ns"]["count"] > 4
    assert process["written_bytes"]["count"] == 2, "only changes are written"


def test_figures_of_the_system(unprivileged, habits):
    system = polled(unprivileged.profile([habits, "use_resources"], *PLAIN), "system")[0]
    assert system.keys() == {"cpu_percent", "used_memory_bytes", "disk_read_bytes", "disk_written_bytes",
                             "received_bytes", "sent_bytes"}
    assert 0 < system["cpu_percent"]["max"] <= 100
    assert system["used_memory_bytes"]["max"] > SIZE
    assert system["disk_read_bytes"]["min"] == 0


def test_a_short_program_has_a_first_and_a_last_reading(unprivileged):
    [process] = polled(unprivileged.profile(["echo", "hello"], *PLAIN), "process").values()
    assert process["cpu_ns"]["min"] == 0 < process["cpu_ns"]["last"]
    assert process["minor_faults"]["min"] < process["minor_faults"]["last"]
    assert process["written_bytes"]["last"] == len("hello\n")


def test_children_and_orphans_count_apart(unprivileged, habits):
    script = f"({habits} use_resources &); {habits} use_resources; echo"
    processes = polled(unprivileged.profile(["sh", "-c", script], *PLAIN), "process").values()
    # An ordinary user cannot read the IO of the subshell, which writes nothing, if it has ended by the poll.
    written = sorted(process["written_bytes"]["last"] for process in processes if "written_bytes" in process)
    assert [amount for amount in written if amount] == [1, 1234567, 1234567]


def test_many_processes_make_a_short_report(tickline):
    report = tickline.profile(["sh", "-c", "for i in $(seq 300); do sleep 1.5 & done; wait"], *PLAIN)
    assert len(polled(report, "process")) > 300
    text = tickline.output("report")
    assert len(text.splitlines()) < 16 and re.search(r"\d ms +[\d.]+ MB .* sh\n", text), text
    assert "system: peak CPU" in text


@pytest.mark.parametrize("flags", ["--sample 0", "--sample 999", "--sample 0 -f work"])
def test_a_pid_that_is_reused_at_once(tickline, build, flags):
    namespace = [*USER_NAMESPACE, "--pid", "--fork", "--mount-proc"]
    program = build("cost/reused_pid.c")
    require("pid namespaces")
    run_alone([*namespace, program])
    succeed([*namespace, *tickline.record_command([program], *flags.split())])
    written = [counter["last"] for counter in tickline.report()["counters"]
               if (counter["pid"], counter["name"]) == (500, "written_bytes")]
    assert written == [1000, 2000, 3000, 4000, 5000]
    table = tickline.output("report").split("Processes")[1]
    assert len(re.findall(r"\d\.00 kB +500 ", table)) >= 4, table


def test_the_io_of_children_is_not_their_threaded_parents(tickline, build):
    processes = polled(tickline.profile([build("cost/threaded_parent.c")], *PLAIN), "process").values()
    assert [process["written_bytes"]["last"] for process in processes] == [1030, 1_000_000, 1_000_000]


def test_what_could_not_be_read_to_its_end_is_a_lower_bound(tickline):
    script = """import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
time.sleep(0.4 if os.fork() else 0.2)"""
    program, child = polled(tickline.profile(["/usr/bin/python3", "-c", script], *PLAIN), "process").values()
    assert child["cpu_ns"]["partial"] and "partial" not in program["cpu_ns"]
    assert "≥ at least: the process" in tickline.output("report")

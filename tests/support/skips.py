"""A pytest plugin that fails every skip which has not come from support/machine.py."""

import pytest

from support.machine import Lack, require

ADVICE = "a test may skip only for what the machine lacks, through tests/support/machine.py"


def fail(report):
    report.outcome, report.longrepr = "failed", f"Unexpected skip: {ADVICE}\n{report.longrepr}"
    vars(report).pop("wasxfail", None)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        for feature in mark.args:
            require(feature)


# It is the outermost wrapper, so it also sees the failures that xfail has excused.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call):
    report = (yield).get_result()
    if not report.skipped:
        return
    if call.excinfo and call.excinfo.errisinstance(Lack) and isinstance(report.longrepr, tuple):
        report.longrepr = (*report.longrepr[:2], call.excinfo.value.msg)  # without the name of the class
    else:
        fail(report)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    report = (yield).get_result()
    if report.skipped:
        fail(report)

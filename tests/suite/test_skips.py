"""The suite's own rule: a test skips only for what a probe says that the machine lacks."""

import ast
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.machine import FEATURES, PACKAGES
from support.process import ENVIRONMENT, run
from support.programs import ROOT

pytestmark = pytest.mark.unsanitized  # Nothing here runs tickline, so one pass is enough.

PREAMBLE = """
import pytest
from support.machine import FEATURES, installed, require, run_alone
FEATURES.update({"wings": lambda: False, "wheels": lambda: True, "{} legs": lambda count: count < 3})
@pytest.fixture(scope="session")
def wings(): require("wings")
@pytest.fixture
def excuse(): pytest.skip("no")
"""
# A test's decorator, arguments and body, with its outcome and words from its message.
CASES = [
    ("", "", "require('wings')", "skipped", "this machine lacks wings"),
    ("", "", "require('{} legs', 3)", "skipped", "this machine lacks 3 legs"),
    ("@pytest.mark.needs('wheels', 'wings')", "", "assert False", "skipped", "lacks wings"),
    ("", "wings", "assert False", "skipped", "lacks wings"),
    ("", "wings", "assert not 'the second user of a fixture'", "skipped", "lacks wings"),
    ("", "", "installed('zsh', None)", "skipped", "zsh is not installed"),
    ("", "", "run_alone(['sh', '-c', 'exit 77'])", "skipped", "cannot run sh"),
    ("@pytest.mark.needs('wheels')", "", "require('{} legs', 2)", "passed", ""),
    ("", "", "assert installed('gdb', '/bin/gdb') == '/bin/gdb'", "passed", ""),
    ("", "", "assert run_alone(['false']).status == 1", "passed", ""),
    ("", "", "pytest.skip('this machine lacks wings')", "failed", "Unexpected skip"),
    ("", "", "pytest.importorskip('no_such_module')", "failed", "Unexpected skip"),
    ("", "", "pytest.xfail('known')", "failed", "Unexpected skip"),
    ("", "excuse", "pass", "failed", "Unexpected skip"),
    ("@pytest.mark.skipif(True, reason='no')", "", "pass", "failed", "Unexpected skip"),
    ("@pytest.mark.xfail", "", "assert False", "failed", "Unexpected skip"),
    ("@pytest.mark.parametrize('none', [])", "none", "pass", "failed", "Unexpected skip"),
    ("", "", "require('fins')", "failed", "fins"),
    ("", "", "installed('gdb', None)", "failed", "though ./dev has installed gdb"),
    ("", "", "installed('gcc', None)", "failed", "gcc is missing"),
    ("", "", "run_alone(['env', 'bin/tickline', 'doctor'])", "failed", "a probe may not run tickline"),
]


def outcomes(**files):
    """Runs pytest on these files, and gives each test's outcome and message by its name."""
    for name, text in files.items():
        Path(f"{name}.py").write_text(text)
    variables = {"PYTHONPATH": ROOT / "tests", "TICKLINE_INSTALLED": "git gdb",
                 "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    result = run([sys.executable, "-m", "pytest", "-p", "support.skips", "--continue-on-collection-errors",
                  "--junitxml=results.xml", "--tb=line"], env=ENVIRONMENT | variables)
    assert result.status == 1, result.out + result.err
    found = {}
    for case in ElementTree.parse("results.xml").iter("testcase"):
        outcome = "passed" if not len(case) else "skipped" if case[0].tag == "skipped" else "failed"
        found[case.get("name").partition("[")[0]] = outcome, ElementTree.tostring(case, "unicode")
    return found


def test_only_a_lack_of_the_machine_skips():
    tests = "".join(f"{mark}\ndef test_{i}({arguments}): {body}\n"
                    for i, (mark, arguments, body, _, _) in enumerate(CASES))
    found = outcomes(test_cases=PREAMBLE + tests,
                     test_module="import pytest\npytest.skip('no', allow_module_level=True)")
    assert found["test_module"][0] == "failed" and "Unexpected skip" in found["test_module"][1]
    for i, (*case, outcome, words) in enumerate(CASES):
        assert found[f"test_{i}"][0] == outcome and words in found[f"test_{i}"][1], case


def test_the_suite_runs_under_that_rule(request):
    assert request.config.pluginmanager.has_plugin("support.skips")


def sources():
    files = set((ROOT / "tests").glob("*/*.py")) | {ROOT / "tests/conftest.py"}
    return [path for path in sorted(files) if path.name not in ("test_skips.py", "machine.py")]


def test_no_other_skip_lies_in_wait_for_another_machine():
    pattern = r"pytest\.(mark\.)?(skip|importorskip|xfail)|\bLack\("
    assert not [path.name for path in sources() if re.search(pattern, path.read_text())]


def test_unit_tests_skip_only_on_known_probes():
    """ctest takes a skip of cmocka's for a pass."""
    lines = {line.partition("skip()")[0].strip() for path in (ROOT / "tests/unit").rglob("*.c")
             for line in path.read_text().splitlines() if re.search(r"\bskip\(\)", line)}
    assert lines == {"if (!has_robust_lists())", "if (!has_link_to_executable(program))",
                     'if (!setlocale(LC_NUMERIC, "wide_point"))'}


def test_each_feature_that_is_asked_for_has_a_probe():
    calls = [node for path in sources() for node in ast.walk(ast.parse(path.read_text()))
             if isinstance(node, ast.Call) and re.fullmatch(r"require|has|.*\.needs", ast.unparse(node.func))]
    asked = {word.value for call in calls
             for word in (call.args if isinstance(call.func, ast.Attribute) else call.args[:1])
             if isinstance(word, ast.Constant)}
    assert len(asked) > 20 and not asked - set(FEATURES)


def test_each_package_is_one_that_dev_installs():
    lines = (ROOT / "tools/packages.txt").read_text().splitlines()
    known = {line.split()[1] for line in lines if line and line[0] != "#"}
    assert set(PACKAGES) - known == {None, "clickhouse-server", "postgresql"}  # ./dev unpacks those

"""Drives the tickline command and reads its reports."""

import json
from pathlib import Path
from typing import Any, Optional, Sequence

from support.process import HAS_SLOW_CLOCK, SLOW_CLOCK, Result, run, succeed

MS = 1_000_000
# A pattern for the warning. Where perf events are refused, a program without the agent has no samples either.
UNHOOKED = "ran without (samples or )?hooks"


class Report(dict[str, Any]):
    """The output of `report --json`."""

    def spans(self, name: Optional[str] = None) -> list[dict[str, Any]]:
        return [span for span in self.get("spans", []) if name in (None, span["name"])]

    def span(self, name: str) -> dict[str, Any]:
        found = self.spans(name)
        assert len(found) == 1, f"{len(found)} spans named {name}; refused: {self.refused().get(name)}"
        return found[0]

    def names(self) -> set[str]:
        return {span["name"] for span in self.spans() if span["calls"]}

    def calls(self, name: Optional[str] = None) -> int:
        return sum(span["calls"] for span in self.spans(name))

    def own_counters(self) -> list[dict[str, Any]]:
        """Those that the program set, without the recorder's."""
        return [counter for counter in self.get("counters", []) if counter["category"] == "program"]

    def counters(self) -> list[dict[str, Any]]:
        """The program's own, without those that the recorder polls."""
        return [row for row in self.get("counters", []) if row["category"] not in ("process", "system")]

    def refused(self) -> dict[str, str]:
        return {entry["name"]: entry["reason"] for entry in self.get("refused", [])}


class Tickline:
    """Runs in the current directory, which is the test's own. `options` go to subprocess.Popen."""

    def __init__(self, binary: Path, **options: Any) -> None:
        self.binary = binary
        self.options = options

    def __call__(self, *arguments: object, **options: Any) -> Result:
        return run([self.binary, *arguments], **self.options, **options)

    def output(self, *arguments: object) -> str:
        """The standard output of a command that must succeed."""
        return succeed([self.binary, *arguments], **self.options)

    def record_command(self, command: Sequence[object], *flags: object) -> list[object]:
        """With no flags, every function is hooked."""
        return [self.binary, "record", *(flags or ("-f", "*")), "--", *command]

    def record(self, command: Sequence[object], *flags: object, **options: Any) -> Result:
        return run(self.record_command(command, *flags), **self.options, **options)

    def report(self, *arguments: object) -> Report:
        report = Report(json.loads(self.output("report", "--json", *arguments)))
        if HAS_SLOW_CLOCK:
            report["warnings"] = [text for text in report["warnings"] if SLOW_CLOCK not in text]
        return report

    def whole_report(self) -> Report:
        """The report of a capture that must have lost nothing."""
        report = self.report()
        assert report["complete"] and not report["lost_events"], report.get("warnings")
        return report

    def profile(self, command: Sequence[object], *flags: object, **options: Any) -> Report:
        """Records a program that must succeed, and reports."""
        result = self.record(command, *flags, **options)
        assert result.status == 0, result.err
        return self.whole_report()

    def functions(self, *arguments: object) -> list[dict[str, Any]]:
        listing = json.loads(self.output("list", "--json", *arguments))
        assert listing["schema"] == 1
        return list(listing["functions"])

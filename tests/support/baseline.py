"""What releases have promised, a fact a line. See CONTRIBUTING.md."""

import os
from typing import Iterable

from support.programs import ROOT

KEPT = ROOT / "tests/compatibility"


def assert_kept(name: str, facts: Iterable[str]) -> None:
    """Each line of that baseline is among `facts`. New facts pass, and are added to it on request."""
    path = KEPT / f"{name}.txt"
    promised, found = set(path.read_text().splitlines()), set(facts)
    if os.environ.get("TICKLINE_EXTEND_BASELINES"):
        promised |= found
        path.write_text("".join(f"{fact}\n" for fact in sorted(promised)))
    assert promised, f"{path} is empty"
    assert promised <= found, "\n".join([f"no longer true, of {path.name}:", *sorted(promised - found)])

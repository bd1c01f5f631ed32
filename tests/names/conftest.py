from collections import Counter

import pytest


class Stacks(Counter):
    """The samples of each stack, which is a tuple of names from the outermost in."""

    def __init__(self, report):
        super().__init__()
        self.report, self.warnings, path = report, " ".join(report["warnings"]), []
        for node in report["samples"]["tree"]:
            path[node["depth"]:] = [node["name"]]
            self[tuple(path)] += node["self"]

    def through(self, *names):
        """The samples whose stacks hold these functions in this order."""
        return sum(count for stack, count in self.items() if all(name in rest for rest in [iter(stack)]
                                                                 for name in names))

    def names(self):
        return {name for stack in self for name in stack}


@pytest.fixture
def sample(sampler):
    """Records a command as an ordinary user, or with `by`, and returns its stacks."""
    def record(command, *flags, by=sampler, **options):
        result = by.record(command, "-o", "capture.tick", *flags, **options)
        assert result.status == 0, result.err
        stacks = Stacks(by.report("--tree"))
        stacks.out = result.out
        return stacks
    return record

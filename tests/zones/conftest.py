"""Builds programs against libtickline, and plays their scenes."""

import pytest

from support.process import succeed


class Stage:
    """`mode` is record, hooked (with every function hooked) or dump (with no recorder)."""

    def __init__(self, tickline, build, linking, mode):
        self.tickline, self.build, self.linking, self.mode = tickline, build, linking, mode
        self.out = ""

    def program(self, name, link="static", compiler="gcc"):
        return self.build(f"zones/{name}", *self.linking[link], compiler=compiler)

    def command(self, *words):
        if self.mode == "dump":
            return [*words, "dump"]
        flags = ["-f", "*"] if self.mode == "hooked" else []
        return [self.tickline.binary, "record", *flags, "--", *words]

    def __call__(self, name, scene, **how):
        self.out = succeed(self.command(self.program(name, **how), scene))
        return self.tickline.whole_report()

    def paths(self):
        """The calls of each node of the tree, by its path. Hooked helpers are left out of it."""
        calls, path = {}, []
        for node in self.tickline.report("--tree")["tree"]:
            shown = node["kind"] != "hook" or node["name"] in ("branch", "leaf", "thrower")
            path[node["depth"]:] = [node["name"] if shown else None]
            if shown:
                key = "/".join(filter(None, path))
                calls[key] = calls.get(key, 0) + node["calls"]
        return calls


@pytest.fixture(params=["record", "hooked", "dump"])
def play(request, tickline, build, linking):
    return Stage(tickline, build, linking, request.param)


@pytest.fixture
def recorded(tickline, build, linking):
    return Stage(tickline, build, linking, "record")


@pytest.fixture
def alone(tickline, build, linking):
    return Stage(tickline, build, linking, "dump")

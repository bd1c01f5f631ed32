"""Patterns leave tickline's own libraries out."""

import pytest


@pytest.mark.parametrize("kind", ["static", "shared"])
def test_a_namesake_in_libtickline_is_not_meant(tickline, build, linking, kind):
    program = build("names/serves.c", *linking[kind])
    report = tickline.profile([program], "--args", "serve")
    assert report.calls("serve") == 3 and len(report.spans("serve")) == 1
    assert not [text for text in report["warnings"] if "serve" in text]
    assert len(tickline.functions("-f", "serve", program)) == 1

    report = tickline.profile([program], "-f", "*")
    hooks = [span for span in report.spans() if span["kind"] == "hook"]
    assert {span["module"] for span in hooks} == {"serves"}
    assert {span["name"] for span in hooks} <= {"main", "serve", "_init", "_fini", "frame_dummy",
                                                "register_tm_clones", "deregister_tm_clones",
                                                "__do_global_dtors_aux"}


def test_adapters_are_left_out(tickline):
    report = tickline.profile(["/usr/bin/python3", "-c", "pass"], "--runtime=python", "-f", "libtickline*!*")
    assert not report.spans()

"""easy_profiler's interface, judged by its dumps and by what `tickline record` sees."""

import os
import struct
from collections import Counter

import pytest

from support.prof_file import Reader
from support.process import run, succeed
from support.programs import PROGRAMS, ROOT, need

ALL = ["plain", "event", "under forced", "forced"]
STATUSES = [*ALL, *ALL, "ON", *ALL, "FORCE_ON", "forced", "forced", "ON_WITHOUT_CHILDREN",
            "forced", "FORCE_ON_WITHOUT_CHILDREN"]


def names(path="out.prof"):
    return [record.name for thread in Reader(path).threads for record in thread.records]


def test_statuses_decide_what_is_recorded(scene):
    assert scene("statuses") == ({"out.prof": len(STATUSES)}, "")
    assert names() == STATUSES
    descriptors = Reader("out.prof").descriptors
    assert [each.status for each in descriptors if each.name.isupper()] == [0, 1, 3, 4, 5, 7]


def test_blocks_have_their_names_nesting_and_threads(scene, tickline):
    assert scene("blocks") == ({"renamed": 0, "worker_is_main": 0, "out.prof": 18}, "")
    dump = Reader("out.prof")
    main, worker = dump.threads
    assert (main.name, worker.name) == ("Main", "Worker")
    assert [(record.name, record.levels) for record in main.records[5:10]] == [
        ("first job 0", 1), ("job 1", 2), ("generic", 1), ("generic", 1), ("nonscoped", 2)]
    assert [record.name for record in worker.records] == ["work", "ThreadFinished"]
    assert [each.colour for each in dump.descriptors[:5]] == [
        0xffffecb3, 0xffffd54f, 0xffffecb3, 0xfff44336, 0xff0277bd]
    assert dump.descriptors[1].name == f"{dump.descriptors[1].file}:{dump.descriptors[1].line}"
    assert tickline.report("out.prof").span("generic")["calls"] == 6


def test_values_keep_their_types_bytes_and_ids(scene):
    scene("values")
    values = {record.name: record.value for record in Reader("out.prof").threads[0].records if record.value}
    assert {name: (kind, is_array, data) for name, (_, kind, is_array, _, data) in values.items()} == {
        "bool": (0, False, b"\1"), "i8": (2, False, b"\xf8"), "u64": (9, False, b"\xff" * 8),
        "float": (10, False, struct.pack("<f", 0.25)), "shorts": (4, True, struct.pack("<3h", -1, 2, 3)),
        "reals": (11, True, struct.pack("<2d", 0.5, 1.5)), "none": (11, True, b""),
        "text": (12, True, b"whole\0"), "string": (12, True, b"part")}
    ids = {name: value[3] for name, value in values.items()}
    assert ids["i8"] == 0 and ids["float"] == ids["shorts"] != ids["u64"] != 0


def test_functions_work_without_the_macros(scene):
    shown, _ = scene("functions")
    assert shown.pop("owned_ns") // 1000 == pytest.approx(shown["owned_us"], rel=0.01)
    assert shown.pop("owned_us") >= 1990
    assert shown == {"same": 1, "described": 1, "version": 0x02010000, "is_main": 1, "out.prof": 5}
    assert names() == ["named event", "value", "inner", "owned", "stored"]


def test_frames_are_always_timed_but_dumped_only_if_whole(scene):
    shown, _ = scene("frames")
    assert shown.pop("first_us") >= 2990
    assert shown == {"before": 0, "max_is_right": 1, "mean_is_right": 1, "seen_elsewhere": 1, "restarted": 1,
                     "mean_restarts_itself": 1, "out.prof": 2}
    assert names() == ["sleep", "frame"]


def test_a_dump_disables_and_discards_unless_it_fails(scene):
    shown, complaints = scene("dumps")
    assert shown == {"missing/out.prof": 0, "enabled_after_failure": 1, "first.prof": 2,
                     "enabled_after_dump": 0, "out.prof": 4}
    assert complaints == "tickline: cannot write missing/out.prof: No such file or directory\n"
    assert names("out.prof") == 2 * names("first.prof") == 2 * ["sleep", "frame"]


def test_a_thread_that_ends_while_disabled_is_marked_if_it_has_records(scene):
    scene("expiry")
    assert names() == ["sleep", "frame", "ThreadExpired"]


def test_a_write_error_is_noticed(scene):
    os.symlink("/dev/full", "out.prof")
    shown, complaints = scene("statuses")
    assert shown == {"out.prof": 0} and "No space left" in complaints


def test_a_dump_takes_in_the_context_switch_log(scene):
    shown, complaints = scene("switches")
    assert (shown, complaints) == ({"out.prof": 4}, "tickline: bad lines in switches.log: 2\n")
    thread, = Reader("out.prof").threads
    assert [(wait.tid, wait.name) for wait in thread.switches] == [(77, "first"), (77, "with space")]
    assert all(block.begin < wait.begin < wait.end < block.end
               for block, wait in zip(thread.records, thread.switches))


def test_misuse_is_survived_and_reported(easy):
    result = run([easy("misuse.cpp")])
    assert result.status == 0, result.err
    found = Counter(names())
    for name in ["left", "right", "odd", "eve", "x" * 1024, "huge text", "null text", "many", "scoped",
                 "left open", "in handler", "in destructor", "across fork"]:
        assert found[name] == 1, name
    assert found["deep"] == 255
    assert all(words in result.err.lower() for words in ["255 levels", "begin", "cut", "null"]), result.err


@pytest.mark.parametrize("flags", [("--drop",), ("-f", "*")])
def test_the_recorder_sees_every_frame_despite_dumps(easy, tickline, flags):
    report = tickline.profile([easy("scenes.cpp"), "dumps"], *flags)
    assert [span["calls"] for span in report.spans("frame") if span["kind"] == "zone"] == [5]
    assert {each["name"]: each["count"] for each in report["frames"]} == {"frame": 4, "open": 1}
    assert names() == 2 * ["sleep", "frame"]


def test_unoptimised_blocks_nest_among_hooked_calls(easy, tickline):
    tickline.profile([easy("scenes.cpp", "-O0"), "dumps"])
    path, paths = [], set()
    for node in tickline.report("--tree")["tree"]:
        path[node["depth"]:] = [node["name"] + ("()" if node["kind"] == "hook" else "")]
        paths.add("/".join(path).partition("main()/")[2])
    assert {"dumps()/frame()/frame/sleep", "dumps()/open/frame()/frame/sleep"} <= paths
    assert not [each for each in paths if "profiler::" in each or "tickline" in each]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("source", ["scenes.cpp", "misuse.cpp"])
def test_the_headers_are_strict_cxx11(compiler, source):
    assert not succeed([need(compiler), "-std=c++11", "-Wall", "-Wextra", "-Wshadow", "-Wconversion",
                        "-pedantic", "-Werror", "-fsyntax-only", "-DBUILD_WITH_EASY_PROFILER",
                        f"-I{ROOT / 'include'}", PROGRAMS / "easy" / source])


@pytest.mark.parametrize("compiler, off", [("gcc", None), ("clang", "DISABLE_EASY_PROFILER"),
                                           ("gcc", "EASY_PROFILER_API_DISABLED")])
def test_compiled_out_it_needs_no_library_and_gives_nothing(build, compiler, off):
    flags = ["-DBUILD_WITH_EASY_PROFILER", f"-D{off}"] if off else []
    program = build("easy/scenes.cpp", "-O0", f"-I{ROOT / 'include'}", *flags, compiler=compiler)
    assert succeed([program, "functions"]).split()[1::2] == ["1", "0", "0", "0", "0", "0", "0"]
    assert not os.listdir()

"""Programs build against an installation that has been moved, by each route."""

import re
import shutil
from pathlib import Path

import pytest

from support.emulation import PROCESSOR
from support.process import ENVIRONMENT, run, succeed
from support.programs import ROOT, installed_library, need
from support.tickline import Tickline

SOURCES = {
    "own.c": """#include <tickline/listen.h>
#include <tickline/tickline.h>
                int main(void) {
                    tickline_set_enabled(true);
                    { TL_ZONE("installed"); }
                    return tickline_dump("capture") || tickline_listen_port();
                }""",
    "easy.cpp": """#include <easy/reader.h>
                   int main() {
                       EASY_PROFILER_ENABLE;
                       { EASY_BLOCK("installed"); }
                       return profiler::dumpBlocksToFile("capture") != 1;
                   }""",
    "parts.c": """#include <tickline/capture.h>
#include <tickline/profiler.h>
                  int main(void) {
                      struct tickline_reader *reader;
                      tickline_profiler_free(tickline_profiler_new());
                      return tickline_reader_open("capture", NULL, &reader) != 0;
                  }""",
    "plain.c": """#include <stdlib.h>
                  void *volatile kept;
                  void work(void) { kept = malloc(12345); }
                  int main(void) { for (int i = 0; i < 7; i++) work(); }""",
}

GAME = """cmake_minimum_required(VERSION 3.19)
project(game C CXX)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_UNITY_BUILD ON)
add_compile_options(-Werror $<$<COMPILE_LANGUAGE:C>:-Wpadded>)

function(write_settings file)
    get_cmake_property(names VARIABLES)
    list(FILTER names INCLUDE REGEX "^(CMAKE|CPACK|BUILD|PROJECT)_")
    list(FILTER names EXCLUDE REGEX "^CMAKE_ASM")
    foreach(name IN LISTS names)
        file(APPEND ${CMAKE_BINARY_DIR}/${file} "${name}=${${name}}\\n")
    endforeach()
endfunction()

include(FetchContent)
FetchContent_Declare(tickline GIT_REPOSITORY ${URL} GIT_TAG main)
write_settings(before)
FetchContent_MakeAvailable(tickline)
write_settings(after)

set_property(DIRECTORY PROPERTY COMPILE_OPTIONS "")
add_executable(own own.c)
target_link_libraries(own tickline::tickline_static)
add_executable(easy easy.cpp)
target_link_libraries(easy tickline::easy_static)
install(TARGETS own easy)
"""


@pytest.fixture(autouse=True)
def sources(own_directory):
    for name, text in SOURCES.items():
        (own_directory / name).write_text(text)


def check(program, tickline, is_shared):
    Path("capture").unlink(missing_ok=True)
    succeed([program])
    assert tickline.report("capture").calls("installed") == 1
    assert ("[libtickline.so.0]" in succeed(["readelf", "-d", program])) == is_shared


def check_pkg_config(prefix, tickline, compiler, source, module, is_shared):
    flags = installed_library(prefix, is_shared, module)
    succeed([need(compiler), source, *flags, "-Wl,--fatal-warnings", "-o", "program"])
    check("./program", tickline, is_shared)


@pytest.mark.parametrize("is_shared", [True, False])
@pytest.mark.parametrize("compiler, source, module",
                         [("gcc", "own.c", "tickline"), ("g++", "easy.cpp", "tickline-easy")])
def test_pkg_config(prefix, tickline, compiler, source, module, is_shared):
    check_pkg_config(prefix, tickline, compiler, source, module, is_shared)


@pytest.mark.parametrize("package, languages, targets", [
    ("tickline 0.1", "C CXX", {"tickline::tickline": "own.c", "tickline::tickline_static": "own.c",
                               "tickline::easy": "easy.cpp", "tickline::easy_static": "easy.cpp"}),
    ("easy_profiler 2.0", "CXX", {"easy_profiler": "easy.cpp"})])
def test_find_package(prefix, tickline, package, languages, targets):
    lines = ["cmake_minimum_required(VERSION 3.10)", f"project(user {languages})",
             f"find_package({package} REQUIRED)"]
    for index, (target, source) in enumerate(targets.items()):
        lines += [f"add_executable(program{index} {source})",
                  f"target_link_libraries(program{index} {target})"]
    Path("CMakeLists.txt").write_text("\n".join(lines))
    succeed(["cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"])
    succeed(["cmake", "--build", "build"])
    for index, target in enumerate(targets):
        check(f"build/program{index}", tickline, not target.endswith("_static"))


def check_control(package):
    depends = succeed(["dpkg-deb", "--field", package, "Depends"])
    for library in "libc6", "libdw", "libelf", "libzstd", "libzydis":
        assert re.search(rf"\b{library}\S* \(>= ", depends), depends
    assert "libcurl4" in depends and "libmicrohttpd12" in depends and "tickline" not in depends
    assert "libtickline 0 tickline" in succeed(["dpkg-deb", "--info", package, "shlibs"])


def check_files(usr, build_tree):
    assert "MIT License" in (usr / "share/doc/tickline/copyright").read_text()
    assert (usr / "share/man/man1/tickline-record.1.gz").exists()
    assert (usr / "share/zsh/vendor-completions/_tickline").exists()
    for name in "tickline", "tickline-capture", "tickline-profiler":
        assert f"soname: [lib{name}.so.0]" in succeed(["readelf", "-d", usr / f"lib/lib{name}.so"])
    for path in usr / "bin/tickline", *usr.glob("lib/**/*.so"):
        assert ".symtab" not in succeed(["readelf", "-S", path]), path
    # Other tests need the build tree, so it stays. No file holds the way to it, or to the sources.
    for path in filter(Path.is_file, usr.rglob("*")):
        assert not any(bytes(tree) + b"/" in path.read_bytes() for tree in (ROOT, build_tree)), path


def check_recording(packaged):
    succeed(["gcc", "plain.c", "-o", "plain"])
    assert packaged.record(["./plain"], "-f", "work", "--heap").status == 0
    report = packaged.report()
    assert report.calls("work") == 7
    assert [site["bytes"] for site in report["heap"]["sites"] if site["name"] == "work"] == [7 * 12345]
    script = "def work(): pass\nfor _ in range(5): work()"
    packaged.output("record", "--runtime", "python", "-f", "*work", "--", "/usr/bin/python3", "-c", script)
    assert [span["calls"] for span in packaged.report().spans() if span["name"].endswith("work")] == [5]


def test_debian_package(tickline, own_directory):
    need("dpkg-shlibdeps")
    build_tree = tickline.binary.parents[1]
    made = run(["cpack", "--config", build_tree / "CPackConfig.cmake", "-B", "made"])
    assert made.status == 0 and "Warning" not in made.err, made.err
    package, = Path("made").glob("tickline_*.deb")
    check_control(package)
    succeed(["dpkg", "-x", package, "root"])
    shutil.rmtree("made")
    usr = own_directory / "root/usr"
    check_files(usr, build_tree)
    packaged = Tickline(usr / "bin/tickline")
    check_recording(packaged)

    check_pkg_config(usr, packaged, "gcc", "own.c", "tickline", True)
    assert packaged.record(["./program"], "--sample", "0").status == 0
    assert packaged.report().calls("installed") == 1
    check_pkg_config(usr, packaged, "g++", "easy.cpp", "tickline-easy", False)
    Path("CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.10)
        project(user C)
        find_package(tickline 0.0.1 REQUIRED)
        add_executable(shared parts.c)
        target_link_libraries(shared tickline::capture tickline::profiler)
        add_executable(static parts.c)
        target_link_libraries(static tickline::capture_static tickline::profiler_static)""")
    succeed(["cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={usr}"])
    succeed(["cmake", "--build", "build"])
    succeed(["build/shared"])
    succeed(["build/static"])


def make_repository(path):
    """Of the working tree, so that what is tested need not be committed."""
    for folder in "cmake", "include", "src":
        shutil.copytree(ROOT / folder, path / folder)
    shutil.copy(ROOT / "CMakeLists.txt", path)
    git = [need("git"), "-C", path, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in ["init", "-b", "main"], ["add", "."], ["commit", "-m", "All"]:
        succeed([*git, *command])


def test_a_game_fetches_just_libtickline(prefix, own_directory):
    make_repository(own_directory / "repository")
    Path("CMakeLists.txt").write_text(GAME)
    succeed(["cmake", "-B", "build", "-G", "Ninja", f"-DURL=file://{own_directory}/repository",
             "-DCMAKE_BUILD_TYPE=Debug"])
    assert Path("build/after").read_text() == Path("build/before").read_text()
    assert not re.search("PKG_CONFIG|ESBUILD|ZYDIS", Path("build/CMakeCache.txt").read_text())
    succeed(["cmake", "--build", "build"])
    headers = succeed(["ninja", "-C", "build", "-t", "deps"])
    assert "stdint.h" in headers and not re.search(r"/(zstd|zlib|libelf|libdw)\.h", headers)
    assert not Path("build/compile_commands.json").exists()

    succeed(["cmake", "--install", "build", "--prefix", "game"])
    shutil.rmtree("build")
    shutil.rmtree("repository")
    assert sorted(map(str, Path("game").rglob("*"))) == ["game/bin", "game/bin/easy", "game/bin/own"]
    installed = Tickline(prefix / "bin/tickline")
    for program in "game/bin/own", "game/bin/easy":
        check(program, installed, False)
    assert installed.record(["game/bin/own"], "--sample", "0").status == 0
    assert installed.report().calls("installed") == 1


def test_missing_dependencies_are_named_with_the_way_around_them(own_directory):
    configure = ["cmake", "-S", ROOT, "-B", "build", "-G", "Ninja"]
    bare = {**ENVIRONMENT, "PKG_CONFIG_LIBDIR": own_directory}
    result = run(configure, env=bare)
    assert result.status == 1
    assert all(word in result.err for word in ("libzstd-dev", "libdw-dev", "-DTICKLINE_ZONES_ONLY=ON"))
    succeed([*configure, "-DTICKLINE_ZONES_ONLY=ON"], env=bare)


@pytest.mark.needs("an x86_64 processor")
def test_dependencies_that_are_too_old_are_named(own_directory):
    Path("old/include/Zydis").mkdir(parents=True)
    Path("old/include/Zydis/Zydis.h").write_text("#define ZYDIS_VERSION (ZyanU64)0x0003000200010000\n")
    Path("old/libdw.pc").write_text("Name: libdw\nDescription: old\nVersion: 0.176\n")
    configure = ["cmake", "-S", ROOT, "-B", "build", "-G", "Ninja"]
    old = own_directory / "old"
    result = run(configure, env={**ENVIRONMENT, "CMAKE_PREFIX_PATH": old, "PKG_CONFIG_PATH": old})
    assert result.status == 1 and "libzstd" not in result.err
    assert "Zydis 4.0 or later, but this is 3.2" in result.err
    assert "libdw 0.186 or later, but this is 0.176" in result.err
    succeed(configure)


def test_a_cross_build_never_runs_its_own_program(tickline):
    configure = ["cmake", "-S", ROOT, "-B", "build", "-G", "Ninja", "-DCMAKE_SYSTEM_NAME=Linux",
                 f"-DCMAKE_SYSTEM_PROCESSOR={PROCESSOR}"]
    assert "No man pages or completion" in succeed(configure)
    assert "help --write" not in succeed(["ninja", "-C", "build", "-t", "commands"])
    succeed([*configure, f"-DTICKLINE_HOST_PROGRAM={tickline.binary}"])
    succeed(["ninja", "-C", "build", "tl_manual"])
    assert Path("build/manual/tickline-record.1").exists() and not Path("build/bin/tickline").exists()

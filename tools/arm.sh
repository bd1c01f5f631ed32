# shellcheck shell=bash disable=SC2154
# Cross-builds for AArch64 and tests that under qemu. See docs/arm.md.

# test_emulated UNIT_TESTS PYTEST_ARGS...: the first is a regular expression for ctest.
test_emulated() (
    if [[ $(uname -m) == aarch64 ]]; then
        step "SKIPPED: the emulated Arm tests, since ./dev test runs on Arm here"
        return
    fi
    install_packages build demo test toolchains optional arm
    # Some tests compare the two builds.
    build gcc
    build arm
    step "Testing build/arm under qemu"
    ctest --test-dir build/arm --output-on-failure --no-tests=error -j "$jobs" -R "$1"
    # The host's programs of the same names must not be taken for these.
    TICKLINE_TEST_PROGRAMS=$(mktemp -d)
    export TICKLINE_TEST_PROGRAMS
    trap 'rm -rf "$TICKLINE_TEST_PROGRAMS"' EXIT
    chmod 755 "$TICKLINE_TEST_PROGRAMS"
    TICKLINE_BUILD=build/arm "$python" -m pytest -n $((jobs + 1)) "${@:2}"
)

test_arm_briefly() {
    local awkward=tests/record/test_awkward.py profiler=tests/profiler/test_profiler.py
    local tests=(
        "$awkward"::test_same_behaviour_and_exact_counts
        --deselect "$awkward::test_same_behaviour_and_exact_counts[many_threads]"
        "$awkward"::test_exact_counts_with_signed_returns\[{backtrace,exceptions,longjmp}\]
        'tests/record/test_random_code.py::test_same_results_and_exact_counts[0]'
        tests/arm/test_captures.py::test_both_builds_give_the_same_report
        tests/arm/test_hooks.py::test_scalable_vectors_outlive_the_slow_way
        'tests/arm/test_samples.py::test_stacks_are_whole[-mbranch-protection=standard]'
        tests/arguments/test_arguments.py::test_without_debug_information
        tests/heap/test_heap.py::test_blocks_that_other_threads_free
        'tests/zones/test_nesting.py::test_one_tree[hooked-static]'
        'tests/zones/test_api.py::test_counters[record]'
        tests/zones/test_coroutines.py::test_coroutines_that_move_between_threads
        'tests/zones/test_bad_input.py::test_a_storm_of_signals[record]'
        "$profiler"::test_figures\[figures.c-{callees,recursion,tail_calls,library_functions}\]
        "$profiler"::test_figures\[inspectors.c-{arguments_and_results,vectors}\]
        tests/library/test_capture_library.py::test_what_is_written_is_reported_and_read
        'tests/runtimes/test_event_api.py::test_methods_nest_with_zones_and_hooks_and_are_named_once[hooked]'
        tests/easy/test_drop_in.py::test_blocks_have_their_names_nesting_and_threads
    )
    test_emulated '^(ring|pairing|plan|unwind|format)/' "${tests[@]}"
}

# The other tests need ptrace, perf events or programs of the host. ARGS that name no test narrow these.
test_arm_fully() {
    local tests=(tests/{arm,arguments,heap,io,library,meters,profiler,zones} tests/easy/test_drop_in.py
        tests/record/test_{awkward,random_code}.py tests/runtimes/test_event_api.py)
    test_emulated . -o testpaths="${tests[*]}" "$@"
}

# shellcheck shell=bash
# ./dev fuzz: every target runs, even after one has failed.

run_fuzzers() {
    install_packages build test
    build fuzz fuzzer
    local name known failed=()
    mapfile -t known < <(build/fuzz/tests/fuzz/fuzzer)
    (($#)) || set -- "${known[@]}"
    for name; do
        [[ " ${known[*]} " == *" $name "* ]] && continue
        echo "there is no fuzz target '$name'; there are: ${known[*]}" >&2
        return 2
    done
    for name; do
        step "Fuzzing $name"
        # The filter drops the dictionary that libFuzzer recommends.
        tests/fuzz/run.sh build/fuzz "$name" -max_total_time="${FUZZ_SECONDS:-180}" -verbosity=0 -print_funcs=0 \
            -print_final_stats=1 corpus 2>&1 | sed '/^######.*######$/d; /# Uses: [0-9]*$/d' || failed+=("$name")
    done
    for name in "${failed[@]}"; do echo "fuzzing failed: see build/fuzz/fuzz/$name" >&2; done
    ((${#failed[@]} == 0))
}

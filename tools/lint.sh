# shellcheck shell=bash disable=SC2154
# ./dev lint: every checker runs, even after one has failed.

# check PATTERN COMMAND...: runs COMMAND on those of `files` whose path matches the regular expression.
check() {
    local pattern=$1 file chosen=()
    shift
    for file in "${files[@]}"; do
        if [[ $file =~ $pattern && -f $file ]]; then chosen+=("$file"); fi
    done
    ((${#chosen[@]})) || return 0
    step "$* (${#chosen[@]} files)"
    "$@" "${chosen[@]}" || failed+=("$*")
}

# Reads paths. Each file's findings are printed in one piece, and only if there are any.
tidy_in_parallel() {
    # shellcheck disable=SC2016
    xargs -d '\n' -P "$jobs" -I{} sh -c 'said=$(clang-tidy --quiet "$@" 2>&1) || { echo "$said"; exit 1; }' - {} "$@"
}

# The sources that only an Arm build compiles.
for_arm='^src/.*/aarch64/.*\.c$|^tests/programs/arm/(emulate|exec|rseq)\.c$|/awkward/(far_code|landing_pads|moved_instructions|sve_arguments)\.c$'

tidy_sources() {
    configure sanitize || return
    printf '%s\n' "$@" | sed -E "\#$for_arm#d" | tidy_in_parallel -p build/sanitize
}

# The C library's headers are the cross compiler's. Those of the other libraries suit any processor.
tidy_for_arm() {
    [[ $(uname -m) == aarch64 ]] || install_packages arm || return
    printf '%s\n' "$@" | tidy_in_parallel -- --target=aarch64-linux-gnu -march=armv8.2-a+sve -std=gnu11 -Iinclude -Isrc \
        -idirafter /usr/include -D_GNU_SOURCE= -D{PARTS,C_LIBRARY_ROOT,LIBRARY_PATH}='"/"' -Wall -Wextra
}

# Programs that the tests and benchmarks compile themselves are in no compilation database.
tidy_programs() {
    local status=0 flags=(-- -Iinclude -Isrc -Wall -Wextra)
    printf '%s\n' "$@" | sed -nE "\#$for_arm#d; /\.c$/p" | tidy_in_parallel "${flags[@]}" || status=1
    printf '%s\n' "$@" | sed -n '/\.cpp$/p' | tidy_in_parallel "${flags[@]}" -std=c++20 || status=1
    return $status
}

# The type checker reads the whole page, whichever files are named.
lint_viewer() (
    cd viewer || return
    if [[ package-lock.json -nt node_modules/.package-lock.json ]]; then npm ci --silent || return; fi
    local status=0 bin=node_modules/.bin
    "$bin/prettier" --log-level warn --check "${@#viewer/}" || status=1
    "$bin/tsc" || status=1
    "$bin/eslint" --no-warn-ignored --max-warnings 0 "${@#viewer/}" || status=1
    return $status
)

run_lint() {
    install_packages build test optional lint
    local files=() failed=()
    if (($#)); then
        mapfile -t files < <(realpath -e --relative-to=. -- "$@")
        ((${#files[@]} == $#)) || return 2
    else
        mapfile -t files < <(git ls-files --cached --others --exclude-standard)
        ((${#files[@]})) || return 2
    fi

    check '\.(c|h|cpp|hpp)$' clang-format --dry-run --Werror
    check '^src/.*\.(c|h|cpp|S|inc)$' "$python" tools/check_layers.py
    check '(^dev|^\.ci/run|\.sh)$' shellcheck --external-sources
    check '\.py$' "$python" -m flake8
    check '^(bench|tools)/.*\.py$' "$python" -m mypy
    check '^viewer/.*\.(ts|js|css|html)$' lint_viewer
    check '^(src|tests/unit|tests/fuzz)/.*\.(c|cpp)$' tidy_sources
    check "$for_arm" tidy_for_arm
    check '^(tests/programs|bench|examples)/.*\.(c|cpp)$' tidy_programs

    if ((${#failed[@]})); then
        printf 'lint failed: %s\n' "${failed[@]}" >&2
        return 1
    fi
}

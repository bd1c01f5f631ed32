# shellcheck shell=bash disable=SC2154
# The build configurations, each in build/NAME.

configure() {
    local options checked=(-DTICKLINE_TESTS=ON -DTICKLINE_WERROR=ON)
    local sanitized=("${checked[@]}" -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DTICKLINE_SANITIZE=ON
        -DCMAKE_BUILD_TYPE=Quick)
    case $1 in
    release) options=() ;;
    gcc) options=("${checked[@]}" -DCMAKE_C_COMPILER=gcc -DCMAKE_CXX_COMPILER=g++) ;;
    sanitize) options=("${sanitized[@]}" -DCMAKE_C_FLAGS_QUICK='-O1 -g1') ;;
    fuzz) options=("${sanitized[@]}" -DCMAKE_C_FLAGS_QUICK='-O1 -g1 -fsanitize=fuzzer-no-link') ;;
    arm)
        tools/arm_sysroot.sh build/arm-sysroot
        # Quick to compile, and with no debug information.
        options=("${checked[@]}" -DCMAKE_TOOLCHAIN_FILE=cmake/aarch64.cmake -DCMAKE_BUILD_TYPE=Quick -DCMAKE_C_FLAGS_QUICK=-O1)
        ;;
    esac
    mkdir -p build
    flock build cmake -S . -B "build/$1" -G Ninja --log-level=WARNING --no-warn-unused-cli "${options[@]}" >/dev/null
}

# build NAME [TARGET]
build() {
    step "Building build/$1"
    configure "$1"
    cmake --build "build/$1" -j "$jobs" --target "${2:-all}"
}

# Some kernels' address layouts, and containers that forbid ptrace, stop even an empty sanitized program.
sanitizers_run() {
    local probe=build/sanitizer-probe
    mkdir -p build
    echo 'int main(void) { return 0; }' | clang -fsanitize=address,undefined -x c - -o "$probe"
    for _ in {1..20}; do
        timeout 10 "$probe" 2>/dev/null || return 1
    done
}

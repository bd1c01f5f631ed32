# shellcheck shell=bash disable=SC2154
# Builds and tests in a newer Debian, which is unpacked into build/newer. See CONTRIBUTING.md.

newer_release=${DEBIAN:-trixie}
newer_root=build/newer/$newer_release

make_root() {
    as_root unshare --mount true || return
    [[ ! -d $newer_root ]] || return 0
    install_packages newer || return
    step "Unpacking Debian $newer_release into $newer_root"
    mkdir -p build/newer
    as_root rm -rf --one-file-system "$newer_root.part"
    # Its services must not start, and its packages need not survive a power cut.
    as_root mmdebstrap --quiet --variant=apt --include=mount --dpkgopt=force-unsafe-io "$newer_release" "$newer_root.part" \
        --customize-hook="printf '#!/bin/sh\nexit 101\n' | install /dev/stdin \"\$1/usr/sbin/policy-rc.d\"" &&
        as_root mv "$newer_root.part" "$newer_root"
}

in_root() {
    as_root unshare --mount tools/enter_root.sh "$newer_root" "$@"
}

# The README's two commands, on a system that has nothing else.
test_newer() {
    if [[ ${1:-} == --short ]]; then
        test_newer_briefly
    elif make_root; then
        in_root ./dev demo
        in_root ./dev test "$@"
    else
        step "Cannot make a root: that takes Debian's archive, and the right to mount in a namespace"
        return 1
    fi
}

test_newer_briefly() {
    if ! { ((EUID == 0)) || sudo -n true; } || ! make_root; then
        step "SKIPPED: the tests in a newer Debian, as no root can be made here"
        return
    fi
    in_root ./dev test-toolchains -k 'not test_awkward_builds or ubuntu'
}

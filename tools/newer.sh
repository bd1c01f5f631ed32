# shellcheck shell=bash disable=SC2154
# Builds and tests in a newer Debian, which is unpacked into build/newer. See CONTRIBUTING.md.

newer_release=${DEBIAN:-trixie}
newer_root=build/newer/$newer_release

can_make_root() {
    command -v dpkg-query >/dev/null && { ((EUID == 0)) || sudo -n true; } && as_root unshare --mount --pid --fork --mount-proc true
}

make_root() {
    [[ ! -d $newer_root ]] || return 0
    install_packages newer
    step "Unpacking Debian $newer_release into $newer_root"
    mkdir -p build/newer
    as_root rm -rf --one-file-system "$newer_root.part"
    # Its services must not start, and its packages need not survive a power cut.
    as_root mmdebstrap --quiet --variant=apt --include=mount --dpkgopt=force-unsafe-io "$newer_release" "$newer_root.part" \
        --customize-hook="printf '#!/bin/sh\nexit 101\n' | install /dev/stdin \"\$1/usr/sbin/policy-rc.d\""
    as_root mv "$newer_root.part" "$newer_root"
}

in_root() {
    as_root unshare --mount tools/enter_root.sh "$newer_root" "$@"
}

# The README's two commands, on a system that has nothing else.
test_newer() {
    make_root
    in_root ./dev demo
    in_root ./dev test "$@"
}

# shellcheck shell=bash
# Installs packages from tools/packages.txt.

step() {
    printf '\n== %s\n' "$*" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -x installed >/dev/null
}

# first_offered [APT_OPTIONS] NAME...: prints the first that apt can install, if any.
first_offered() {
    LC_ALL=C apt-cache -o APT::Cmd::Pattern-Only=true policy "$@" |
        awk '/^[^ ]/ { sub(/:.*/, ""); name = $0 } $1 == "Candidate:" && $2 != "(none)" && !found++ { print name }'
}

update_package_lists() {
    [[ -n ${lists_are_fresh:-} ]] || as_root apt-get update -qq
    lists_are_fresh=1
}

# Tells the tests that these packages are here, so a test that misses a part of one fails instead of skipping.
note_installed() {
    export TICKLINE_INSTALLED="${TICKLINE_INSTALLED:-} $*"
}

# install_packages GROUP...
install_packages() {
    local group names package wanted=() missing=()
    if ! command -v dpkg-query >/dev/null; then
        step "This is not Debian or Ubuntu: install the equivalents of tools/packages.txt yourself"
        return
    fi
    while read -r group names; do
        [[ -n $group && " $* " == *" $group "* ]] || continue
        read -ra wanted <<<"$names"
        if is_installed "${wanted[@]}"; then
            note_installed "${wanted[0]}"
            continue
        fi
        # A container starts with no lists. Otherwise a package that this release lacks must not ask for root each time.
        [[ -n ${lists_are_fresh:-}$(apt-get indextargets) ]] || update_package_lists
        package=$(first_offered "${wanted[@]}")
        if [[ -z $package && $group == optional ]]; then
            step "SKIPPED: the tests that need ${wanted[0]}, which this system does not offer"
        else
            missing+=("${package:-${wanted[0]}}")
            note_installed "${wanted[0]}"
        fi
    done <tools/packages.txt
    ((${#missing[@]})) || return 0

    step "Installing ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_conda_packages() {
    local packages
    mapfile -t packages < <(sed -n 's/^conda //p' tools/packages.txt)
    if [[ $(cat build/conda/packages 2>/dev/null) != "${packages[*]}" ]]; then
        command -v micromamba >/dev/null || return
        step "Installing ${packages[*]} into build/conda"
        micromamba create --quiet --yes --prefix "$PWD/build/conda" --override-channels --channel conda-forge "${packages[@]}" ||
            return
        echo "${packages[*]}" >build/conda/packages
    fi
    note_installed "${packages[@]}"
}

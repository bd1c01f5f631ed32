# shellcheck shell=bash
# Installs packages from tools/packages.txt.

step() {
    printf '\n== %s\n' "$*" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages GROUP...
install_packages() {
    local group package missing=()
    if ! command -v dpkg-query >/dev/null; then
        step "This is not Debian or Ubuntu: install the equivalents of tools/packages.txt yourself"
        return
    fi
    while read -r group package; do
        [[ -n $group && " $* " == *" $group "* ]] || continue
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done <tools/packages.txt
    ((${#missing[@]})) || return 0

    step "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

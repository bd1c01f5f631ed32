#!/usr/bin/env bash
# usage: arm_sysroot.sh FOLDER
# Unpacks the arm64 packages of tools/packages.txt into FOLDER. It takes the system's sources, but keeps apt's
# state to itself, so it needs no privilege and changes nothing outside FOLDER.
set -euo pipefail

tools=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=tools/packages.sh
source "$tools/packages.sh"
mapfile -t packages < <(sed -n 's/^sysroot //p' "$tools/packages.txt")
sysroot=$(realpath -m "$1")
[[ $(cat "$sysroot/packages" 2>/dev/null) != "${packages[*]}" ]] || exit 0

state=$sysroot/apt
mkdir -p "$state/lists/partial" "$state/archives/partial"
trap 'rm -rf "$state"' EXIT
touch "$state/status"
# The system's settings are read first, and these overrule them. Its hooks would act on the system's own files.
cat >"$state/settings" <<END
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Architectures;
APT::Architecture "arm64";
APT::Architectures { "arm64"; };
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Dir::State "$state";
Dir::State::status "$state/status";
Dir::Cache "$state";
Dir::Cache::pkgcache "$state/packages.bin";
END
apt-get -c "$state/settings" -qq update
offered=()
for line in "${packages[@]}"; do
    read -ra names <<<"$line"
    ((${#names[@]} == 1)) || names[0]=$(first_offered -c "$state/settings" "${names[@]}")
    offered+=("${names[0]}")
done
(cd "$state/archives" && apt-get -c "$state/settings" -qq download "${offered[@]}")
printf '%s\0' "$state"/archives/*.deb | xargs -0 -P "$(nproc)" -I{} dpkg-deb --extract {} "$sysroot"

# An absolute link would lead out of the folder.
find "$sysroot" -type l -lname '/*' -printf '%l\0%p\0' | while read -rd '' target && read -rd '' link; do
    ln -sfnr "$sysroot$target" "$link"
done
echo "${packages[*]}" >"$sysroot/packages"

#!/usr/bin/env bash
# usage: unshare --mount enter_root.sh ROOT COMMAND...
# Runs COMMAND in another system's files, from /checkout. That is this checkout, read-only, with a build folder of
# ROOT's own. The mounts end with the namespace.
set -euo pipefail
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
root=$(realpath "$1")

mkdir -p "$root"/{checkout,build}
cp --dereference --remove-destination /etc/{resolv.conf,hosts} "$root/etc"
mount --bind "$root" "$root"
for folder in dev proc sys; do mount --rbind "/$folder" "$root/$folder"; done
mount --bind -o ro "$checkout" "$root/checkout"
mount --bind "$root/build" "$root/checkout/build"

# After chroot, the kernel would refuse the user namespaces that some tests make.
cd "$root"
pivot_root . mnt
hash -r
umount --lazy /mnt
cd /checkout
exec env -i PATH=/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 TERM="${TERM:-dumb}" "${@:2}"

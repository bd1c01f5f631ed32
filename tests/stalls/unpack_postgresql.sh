#!/bin/bash
# Unpacks Debian's PostgreSQL into build/postgresql, with the libraries that this system lacks, for the tests.
# Installing its package would make a cluster and start a system service.
set -euo pipefail

directory=$(dirname "$0")/../../build/postgresql
mkdir -p "$directory"
cd "$directory"
[[ -e unpacked ]] && exit
server=$(apt-cache depends postgresql | grep -om1 'postgresql-[0-9]\+')
# Only the compiler of queries needs LLVM, which is large.
mapfile -t libraries < <(apt-get install --simulate --no-install-recommends "$server" |
    awk '$1 == "Inst" && $2 ~ /^lib/ && $2 !~ /-dev$/ && $2 !~ /llvm|z3|perl/ { print $2 }')
apt-get download -qq "$server" "${server/-/-client-}" "${libraries[@]}"
for package in *.deb; do dpkg-deb --extract "$package" .; done
rm -rf ./*.deb usr/lib/postgresql/*/lib/bitcode usr/share/{doc,locale} usr/share/postgresql/*/man
touch unpacked

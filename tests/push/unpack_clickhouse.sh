#!/bin/bash
# Unpacks Debian's ClickHouse server into build/clickhouse, for the tests. Installing its package would enable
# and start a system service. Its libraries come from clickhouse-common, which does neither.
set -euo pipefail

directory=$(dirname "$0")/../../build/clickhouse
mkdir -p "$directory"
cd "$directory"
[[ -x usr/sbin/clickhouse-server ]] && exit
apt-get download -qq clickhouse-server
dpkg-deb --extract clickhouse-server_*.deb .
rm clickhouse-server_*.deb

#!/usr/bin/env bash
# The load of docs/redis-tutorial.md, for a server on the socket that is named: steady GETs, and now and
# then a command that stalls them all. It adds 400,000 keys, so use a server of your own.
set -euo pipefail
socket=${1:?usage: redis.sh SOCKET}

for command in 'DEBUG POPULATE 400000' 'KEYS *nothing*' 'DEBUG SLEEP 0.2' 'KEYS *nobody*'; do
    read -ra words <<<"$command"
    redis-cli -s "$socket" "${words[@]}"
    redis-benchmark -s "$socket" -q -t get -n 10000 -P 10
done

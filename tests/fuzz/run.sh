#!/usr/bin/env bash
# run.sh BUILD TARGET [LIBFUZZER ARGS...]: tries the seeds and every input that once failed, then fuzzes from them.
# It works in BUILD/fuzz/TARGET, where an input that fails is left.
set -euo pipefail
shopt -s nullglob
failed=$(dirname "$(realpath "$0")")/failed/$2
fuzzer=("$(realpath "$1")/tests/fuzz/fuzzer" "--$2")
limits=(-rss_limit_mb=2048 -malloc_limit_mb=300 -timeout=60 -close_fd_mask=2)
ulimit -c 0 -f $((256 * 1024))

mkdir -p "$1/fuzz/$2"
cd "$1/fuzz/$2"
rm -rf seeds
mkdir -p seeds corpus
"${fuzzer[@]}" --write-seeds
for input in "$failed"/*; do cp "$input" seeds; done
"${fuzzer[@]}" --thorough "${limits[@]}" seeds/*
exec "${fuzzer[@]}" "${limits[@]}" -max_len=32000 -len_control=20 "${@:3}" seeds

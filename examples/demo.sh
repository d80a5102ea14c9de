#!/usr/bin/env bash
# Usage: demo.sh FOLDER
# Turns a depth map into positions and draws a hologram, through a private daemon.
# kiln and kilnd must be on $PATH.
set -euo pipefail

readonly OUTPUT=${1:?name a folder for the results} SIZE=64

# Prints an 8-bit depth map of a dome, as a NumPy file.
dome() {
    local radius=$((SIZE / 2)) x y height row
    printf '\x93NUMPY\x01\x00\x76\x00%-117s\n' \
        "{'descr': '|u1', 'fortran_order': False, 'shape': ($SIZE, $SIZE), }"
    for ((y = -radius; y < radius; y++)); do
        row=
        for ((x = -radius; x < radius; x++)); do
            height=$((255 - 255 * (x * x + y * y) / (radius * radius)))
            printf -v row '%s\\x%02x' "$row" $((height > 0 ? height : 0))
        done
        printf '%b' "$row"
    done
}

fail() {
    echo "demo: $*" >&2
    exit 1
}

show_and_run() {
    printf '\n$ %s\n' "$*"
    "$@"
}

stop_daemon() {
    kill "$daemon" 2>/dev/null || true
    wait "$daemon" || true
    rm -rf "$daemon_folder"
}

start_daemon() {
    daemon_folder=$(mktemp -d)
    export KILN_ADDR=unix:$daemon_folder/kiln.sock
    kilnd --listen "$KILN_ADDR" --state-dir "$daemon_folder/state" &
    daemon=$!
    trap stop_daemon EXIT
    local deadline=$((SECONDS + 60))
    until kiln info &>/dev/null; do
        kill -0 "$daemon" 2>/dev/null || fail "kilnd did not start; its reason is above"
        ((SECONDS < deadline)) || fail "kilnd did not answer within a minute"
        sleep 0.1
    done
}

mkdir -p "$OUTPUT"
dome >"$OUTPUT/dome.npy"
start_daemon
show_and_run kiln info
show_and_run kiln depth "$OUTPUT/dome.npy" -o "$OUTPUT/positions.csv"
printf '\nPositions (x, y, depth) across the middle of the dome:\n'
tail -n $((SIZE * SIZE / 2)) "$OUTPUT/positions.csv" | sed -n "1,$SIZE{1~8p}"
show_and_run kiln hologram -o "$OUTPUT/hologram.png"
printf '\nThe hologram is in %s\n' "$OUTPUT/hologram.png"

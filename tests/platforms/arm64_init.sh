#!/usr/bin/bash
# The first process of the machine that arm64.sh boots. It runs the unit tests, the demo, and the
# system tests that the file pytest-arguments names, and then powers the machine off.
set -euo pipefail
trap 'echo o >/proc/sysrq-trigger; sleep 60' EXIT

export PATH=/kiln/build/bin:/usr/bin:/usr/sbin HOME=/root LANG=C.UTF-8
# Where the packages' install scripts, which have not run, would have linked NumPy's libraries from.
export LD_LIBRARY_PATH=/usr/lib/aarch64-linux-gnu/blas:/usr/lib/aarch64-linux-gnu/lapack
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
ln -s /proc/self/fd /dev/fd
ln -s /proc/self/fd/0 /dev/stdin
ln -s /proc/self/fd/1 /dev/stdout
ip link set lo up
echo '127.0.0.1 localhost' >/etc/hosts
cd /kiln

for program in build/tests/unit_*; do
    "$program"
done
examples/demo.sh build/demo
if [[ -f pytest-arguments ]]; then
    mapfile -t arguments <pytest-arguments
    KILN_BUILD=build python3 -m pytest -q --color no "${arguments[@]}"
fi
echo "All passed on $(uname -m), with pages of $(getconf PAGESIZE) bytes"

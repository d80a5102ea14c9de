#!/usr/bin/env bash
# Runs a command on a copy of the project in a minimal Debian 13, as a user who may use sudo.
# The system is made on first use, and kept with its packages and its build in build/debian13.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly ROOT=$PWD/build/debian13 PROJECT=/home/dev/kiln

# systemd-analyze, which the tests run, needs /run/systemd.
enter() {
    systemd-nspawn --quiet --directory "$ROOT" --register=no --keep-unit --as-pid2 --pipe \
        --tmpfs /run/systemd "$@"
}

if [[ ! -d $ROOT/home/dev ]]; then
    mkdir -p "$ROOT"
    debootstrap --variant=minbase --include=ca-certificates,sudo trixie "$ROOT" >&2
    echo 'dev ALL=NOPASSWD: ALL' >"$ROOT/etc/sudoers.d/dev"
    enter useradd --create-home dev
fi
rsync --archive --delete --exclude .git --filter ':- .gitignore' \
    --chown "$(stat --format %u:%g "$ROOT/home/dev")" ./ "$ROOT$PROJECT"
enter --user dev --chdir "$PROJECT" --setenv LANG=C.UTF-8 "$@"

#!/usr/bin/env bash
# Cross-builds Kiln for arm64, and tests it in an emulated machine whose kernel has 16 KiB pages.
# Unlike qemu-user, such a machine also runs the compiler's seccomp filter.
#
# $PACKAGES names the arm64 packages to build and test with. The arguments go to arm64_init.sh.
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly FOLDER=$PWD/build/arm64
readonly ROOT=$FOLDER/root
readonly SYSTEM_PACKAGES=base-files,bash,coreutils,sed,libc-bin,mount,iproute2,linux-image-arm64-16k

# One unpacked tree is both the compiler's sysroot and the machine's file system.
unpack_packages() {
    if [[ -f $FOLDER/unpacked && $(<"$FOLDER/unpacked") == "$PACKAGES" ]]; then
        return
    fi
    rm -rf "$FOLDER"
    mkdir -p "$FOLDER"
    mmdebstrap --mode chrootless --variant extract --architectures arm64 \
        --include "$SYSTEM_PACKAGES $PACKAGES" trixie "$ROOT"
    echo "$PACKAGES" >"$FOLDER/unpacked"
}

# cross_compile SOURCE BUILD [CMAKE_OPTION]...
cross_compile() {
    local -x PKG_CONFIG_SYSROOT_DIR=$ROOT
    local -x PKG_CONFIG_LIBDIR=$ROOT/usr/lib/aarch64-linux-gnu/pkgconfig:$ROOT/usr/share/pkgconfig
    cmake -S "$1" -B "$2" -G Ninja --log-level=WARNING "${@:3}" \
        -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$ROOT" \
        -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
        -DCMAKE_BUILD_RPATH_USE_ORIGIN=ON
    cmake --build "$2"
}

# The file system is an initramfs, so that the kernel needs no module to mount it.
pack_machine() {
    local project=$ROOT/kiln
    rm -rf "$project"
    mkdir -p "$project/build" "$ROOT"/{dev,proc,sys,tmp}
    cp -a client docs examples pyproject.toml tests "$project"
    cp -a "$FOLDER"/kiln/{bin,examples,lib,tests} "$project/build"
    cmake --install "$FOLDER/python" --prefix "$project/client/python" --component python
    (($# == 0)) || printf '%s\n' "$@" >"$project/pytest-arguments"
    cp tests/platforms/arm64_init.sh "$ROOT/init"
    (cd "$ROOT" && find . \( -name '*.a' -o -name '*.o' -o -path ./boot -o -path ./usr/include \
        -o -path ./usr/lib/modules -o -path ./usr/share/doc \) -prune -o -print0 |
        cpio --quiet --null --create --format newc --owner 0:0) >"$FOLDER/initramfs"
}

unpack_packages
cross_compile . "$FOLDER/kiln" -DKILN_TESTS=ON -DKILN_WERROR=ON
cross_compile client/python "$FOLDER/python"
pack_machine "$@"
qemu-system-aarch64 -machine virt -cpu neoverse-n1 -smp "$(nproc)" -m 6G -nic none -display none \
    -monitor none -serial stdio -no-reboot -kernel "$ROOT"/boot/vmlinuz-* \
    -initrd "$FOLDER/initramfs" -append 'quiet panic=-1' </dev/null | tee "$FOLDER/log"
grep -q '^All passed on aarch64' "$FOLDER/log"

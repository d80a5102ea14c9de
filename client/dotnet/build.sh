#!/usr/bin/env bash
# Compiles the two assemblies into the given folder with Mono's compiler, unless they are up to date.
set -euo pipefail
mkdir -p "$1"
out=$(realpath "$1")
cd "$(dirname "$0")"

if [[ -f $out/Kiln.Unity.dll && -z $(find . -newer "$out/Kiln.Unity.dll" -print -quit) ]]; then
    exit
fi
flags=(-target:library -langversion:7.2 -unsafe -optimize -debug -warnaserror)
mcs "${flags[@]}" -out:"$out/Kiln.dll" -recurse:'Kiln/*.cs'
mcs "${flags[@]}" -out:"$out/Kiln.Unity.dll" -recurse:'Kiln.Unity/*.cs' -reference:"$out/Kiln.dll"

#!/bin/sh
# Makes the zip of a finished build for Windows.
#
# usage: windows.sh BUILD DIRECTORY
set -eu
here=$(dirname "$(realpath "$0")")
top=$here/../..
build=$(realpath "$1")
mkdir -p "$2"
dist=$(realpath "$2")
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")
name=cpabe-$version-windows-x86_64
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/$name/library" "$work/$name/manual"
cd "$work/$name"

cp "$build"/*.exe "$top/cli/completions/cpabe.ps1" "$top/CHANGELOG.md" .
cp "$build/libcpabe.dll" "$build/libcpabe.dll.a" "$top/src/api/cpabe.h" library
x86_64-w64-mingw32-strip ./*.exe library/*.dll

for page in "$top"/man/*; do
  mandoc -T html -I os="cpabe $version" -O man=%N.%S.html "$page" >"manual/$(basename "$page").html"
done
cp manual/cpabe-windows.7.html README.html
sed -i 's|\(class="Xr" href="\)|\1manual/|g' README.html

"$here/notices.sh" libcli11-dev nlohmann-json3-dev libtomlplusplus-dev libpcre2-dev libsodium-dev \
  libzstd-dev libutf8proc-dev libstdc++6 mingw-w64-common >NOTICES.txt
"$here/common_licenses.sh" NOTICES.txt

cd ..
rm -f "$dist/$name.zip"
find "$name" | sort | zip -qX9 "$dist/$name.zip" -@
ls "$dist/$name.zip"

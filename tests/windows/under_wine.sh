#!/bin/sh
# Unpacks the zip, and runs a command with CPABE_PROGRAM standing for its cpabe.exe under Wine.
#
# usage: under_wine.sh COMMAND..., from the top of the source tree
set -eu
place=$PWD/build-windows/wine
rm -rf "$place"
mkdir -p "$place/bin"
unzip -q build/dist/cpabe-*-windows-x86_64.zip -d "$place/unpacked"
mv "$place"/unpacked/*/* "$place/unpacked"
cp build-windows/tests/*.exe "$place/unpacked/library"
for program in "$place"/unpacked/*.exe "$place"/unpacked/library/*.exe; do
  wrapper=$place/bin/$(basename "$program" .exe)
  printf '#!/bin/sh\nLC_ALL=C.UTF-8 exec /usr/lib/wine/wine64 "%s" "$@"\n' "$program" >"$wrapper"
  chmod +x "$wrapper"
done

# It has a link to the top of the file system, so it stays out of the tree.
WINEPREFIX=$(mktemp -d)
export WINEPREFIX WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=
export CPABE_PROGRAM="$place/bin/cpabe" DISPLAY=''
trap 'wineserver -k; wineserver -w; rm -rf "$WINEPREFIX"' EXIT
# Wine's services would otherwise start with each run, and hold its pipes open.
wineserver -p
# Wine needs the address 0x7ffe0000, where Linux may have put the heap. It then exits with 1 and,
# with its errors turned off, prints nothing. So nothing here runs at a random address.
LC_ALL=C.UTF-8 setarch -R /usr/lib/wine/wine64 wineboot </dev/null >/dev/null 2>&1
setarch -R "$@"

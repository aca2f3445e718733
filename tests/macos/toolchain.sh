#!/bin/sh
# Installs Zig, and gives its Clang for macOS on ARM the names that CMake and configure expect.
#
# usage: toolchain.sh PYTHON DIRECTORY
set -eu
mkdir -p "$2/for-macos"
top=$(realpath "$2")
if [ ! -x "$top/bin/python-zig" ]; then
  "$1" -m venv "$top"
  "$top/bin/pip" install -q ziglang==0.17.1
fi
zig=$("$top/bin/python" -c 'import ziglang; print(ziglang.__path__[0])')/zig
cd "$top/for-macos"

for tool in cc c++ ar ranlib; do
  case $tool in c*) options="-target aarch64-macos.13.0 -g0 -fno-sanitize=all" ;; *) options= ;; esac
  # Zig's float.h defines nothing once its math.h has been included.
  [ $tool != c++ ] || options="$options -include float.h"
  printf '#!/bin/sh\nexec "%s" %s %s "$@"\n' "$zig" "$tool" "$options" >"$tool"
  chmod +x "$tool"
done

# Zig describes only the C library to its linker. Every Mac has this one too.
cat >libiconv.tbd <<END
--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: /usr/lib/libiconv.2.dylib
exports:
  - targets: [ arm64-macos ]
    symbols: [ _iconv, _iconv_close, _iconv_open ]
...
END

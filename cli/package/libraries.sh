#!/bin/sh
# Builds static libraries of fixed versions, for the packages that must need nothing installed.
#
# usage: libraries.sh PREFIX HOST
# CC, AR, RANLIB and CFLAGS name the toolchain, and HOST is its triplet.
set -eu
mkdir -p "$1/lib/pkgconfig" "$1/include"
prefix=$(realpath "$1")
host=$2
! cmp -s "$0" "$prefix/made-by" || exit 0
script=$(realpath "$0")
jobs=$(getconf _NPROCESSORS_ONLN)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
CFLAGS="${CFLAGS:-} -ffunction-sections -fdata-sections -fvisibility=hidden"
! command -v ccache >/dev/null || CC="ccache $CC"
export CC CFLAGS CCACHE_BASEDIR="$work"

# The arguments are an archive and its SHA-256.
unpack() {
  echo "$2  $1" | sha256sum --check --quiet
  tar -xf "$1"
}

# These crates hold the libraries' own releases.
from_crate() {
  cargo info --quiet "$1@${2%+*}" >/dev/null
  unpack "$(find "${CARGO_HOME:-$HOME/.cargo}/registry/cache" -name "$1-$2.crate" | head -n 1)" "$3"
}

# With lists of its own, so that the system's need no deb-src line.
from_debian() {
  mkdir -p lists/partial
  # shellcheck disable=SC2016  # apt expands it
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
  echo "deb-src $mirror bookworm main" >sources.list
  for command in update "source --download-only $1"; do
    # shellcheck disable=SC2086  # the command is to be split
    apt-get -qq -o Dir::Etc::sourcelist="$work/sources.list" -o Dir::Etc::sourceparts=- \
      -o Dir::State::lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)" $command
  done
  unpack "$1_$2.orig.tar.gz" "$3"
}

# The arguments are a library's name, its version, the flags for it and its users, those for it
# alone, and its sources.
archive() {
  name=$1 version=$2 shared_flags=$3 own_flags=$4
  shift 4
  rm -f ./*.o "$prefix/lib/lib$name.a"
  # shellcheck disable=SC2086  # the flags are to be split
  printf '%s\n' "$@" | xargs -P "$jobs" -n 1 $CC $CFLAGS $shared_flags $own_flags -c
  "$AR" rcs "$prefix/lib/lib$name.a" ./*.o
  printf '%s\n' "Name: $name" "Description: $name" "Version: $version" \
    "Cflags: -I$prefix/include $shared_flags" "Libs: -L$prefix/lib -l$name" \
    >"$prefix/lib/pkgconfig/lib$name.pc"
}

build_sodium() {
  from_crate libsodium-sys-stable 1.24.3 1f55c1c508d31e2cf0a649c9c889e4bcf554cbfb2a6803f049f219784b044283
  tar -xf libsodium-sys-stable-*/LATEST.tar.gz
  cd libsodium-stable
  case $host in wasm*) options="--without-pthreads --disable-ssp --disable-asm" ;; *) options= ;; esac
  # shellcheck disable=SC2086
  CFLAGS="$CFLAGS -O3" ./configure --quiet --host="$host" --prefix="$prefix" --disable-shared \
    --disable-dependency-tracking --with-pic $options
  make -s -j "$jobs" -C src install >make.log 2>&1 || { cat make.log >&2 && false; }
  cp libsodium.pc "$prefix/lib/pkgconfig"
  case $host in wasm*) use_vectors_for_chacha ;; esac
  cd ..
}

# Emscripten translates SSSE3, but libsodium chooses that code only after asking an x86 processor.
# So it takes the place of the plain version.
use_vectors_for_chacha() {
  stream=crypto_stream_chacha20
  # shellcheck disable=SC2086
  $CC $CFLAGS -O3 -mssse3 -w -DCONFIGURED -DNATIVE_LITTLE_ENDIAN -DHAVE_EMMINTRIN_H -DHAVE_TMMINTRIN_H \
    -D${stream}_dolbeau_ssse3_implementation=${stream}_ref_implementation -Isrc/libsodium/include/sodium \
    -c src/libsodium/crypto_stream/chacha20/dolbeau/chacha20_dolbeau-ssse3.c -o libsodium_la-chacha20_ref.o
  "$AR" rs "$prefix/lib/libsodium.a" libsodium_la-chacha20_ref.o
}

build_zstd() {
  from_crate zstd-sys 2.0.16+zstd.1.5.7 91e19ebc2adc8f83e43039e79776e3fda8ca919132d68a1fed6a5faca2683748
  mv zstd-sys-*/zstd/lib zstd
  cp zstd/zstd.h zstd/zstd_errors.h "$prefix/include"
  case $host in x86_64-linux*) assembly=zstd/decompress/huf_decompress_amd64.S ;; *) assembly= ;; esac
  case $host in wasm*) level=-Os ;; *) level=-O2 ;; esac
  archive zstd 1.5.7 '' "$level -DZSTD_TRACE=0 $([ -n "$assembly" ] || echo -DZSTD_DISABLE_ASM)" \
    zstd/common/*.c zstd/compress/*.c zstd/decompress/*.c $assembly
}

build_pcre2() {
  from_crate pcre2-sys 0.2.10 18b9073c1a2549bd409bf4a32c94d903bb1a09bf845bc306ae148897fa0760a4
  mv pcre2-sys-*/upstream pcre2
  cp pcre2/include/pcre2.h "$prefix/include"
  # The others are included by these.
  # shellcheck disable=SC2046
  archive pcre2-8 10.46 -DPCRE2_STATIC "-Os -DHAVE_CONFIG_H -DHAVE_MEMMOVE -DPCRE2_CODE_UNIT_WIDTH=8 -Ipcre2/include" \
    $(find pcre2/src -name '*.c' ! -name '*_jit_m*' ! -name '*_ucptables.c' | sort)
}

build_utf8proc() {
  from_debian utf8proc 2.8.0 a0a60a79fe6f6d54e7d411facbfcc867a6e198608f2cd992490e46f04b1bcecc
  cp utf8proc-*/utf8proc.h "$prefix/include"
  archive utf8proc 2.8.0 -DUTF8PROC_STATIC -O2 utf8proc-*/utf8proc.c
}

build_sodium
build_zstd
build_pcre2
build_utf8proc
# These are headers alone, and a cross compiler must not see the rest of /usr/include.
for library in CLI nlohmann toml++ catch2; do ln -sfn "/usr/include/$library" "$prefix/include/$library"; done
mkdir -p "$prefix/share/cmake"
cp -R /usr/share/cmake/CLI11 /usr/share/cmake/nlohmann_json "$prefix/share/cmake"
cp "$script" "$prefix/made-by"

#!/bin/sh
# Makes a tarball and Debian packages of a finished build, in its directory dist.
#
# usage: make.sh BUILD
# DEBFULLNAME and DEBEMAIL name the package's maintainer.
set -eu
umask 022
here=$(dirname "$(realpath "$0")")
cd "$1"
version=$(./cpabe --version | cut -d ' ' -f 2)
maintainer="${DEBFULLNAME:-cpabe packagers} <${DEBEMAIL:-packagers@cpabe.example.org}>"
export SOURCE_DATE_EPOCH="${SOURCE_DATE_EPOCH:-$(git -C "$here" log -1 --format=%ct 2>/dev/null || date +%s)}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --build . --target cpabe_library cpabe_portable cpabe_portable_library >&2
rm -rf dist
mkdir dist

own_libraries="libcli11-dev nlohmann-json3-dev libtomlplusplus-dev libpcre2-dev"

name=cpabe-$version-linux-$(uname -m)
cmake --install . --strip --prefix "$work/$name" >/dev/null
strip -o "$work/$name/bin/cpabe" cli/cpabe_portable
strip -o "$(find "$work/$name" -type f -name 'libcpabe.so.*')" src/api/portable/libcpabe.so
documents=$work/$name/share/doc/cpabe
# shellcheck disable=SC2086  # the list is to be split
"$here/notices.sh" $own_libraries libsodium-dev libzstd-dev libutf8proc-dev libstdc++6 >"$documents/copyright"
"$here/common_licenses.sh" "$documents/copyright"
tar -C "$work" --sort=name --owner=0 --group=0 --mtime="@$SOURCE_DATE_EPOCH" \
  -czf "dist/$name.tar.gz" "$name"

mkdir "$work/debian"
touch "$work/debian/control"  # dpkg-shlibdeps asks for one

# Installs a component, and gives it what every package has. Sets `root` and `share`.
begin_package() {
  package=$1
  root=$work/debian/$package
  share=$root/usr/share
  DESTDIR=$root cmake --install . --prefix /usr --component "$2" >/dev/null
  mkdir -p "$root/DEBIAN" "$share/doc/$package"
  for page in "$share"/man/man?/*; do
    if [ -L "$page" ]; then
      ln -s "$(readlink "$page").gz" "$page.gz"
      rm "$page"
    elif [ -f "$page" ]; then
      gzip -9n "$page"
    fi
  done
  # shellcheck disable=SC2086
  "$here/notices.sh" $own_libraries >"$share/doc/$package/copyright"
  gzip -9n >"$share/doc/$package/changelog.gz" <<END
cpabe ($version) unstable; urgency=medium

  * Built from the source tree, whose history lists the changes.

 -- $maintainer  $(date -Ru -d "@$SOURCE_DATE_EPOCH")
END
}

# Strips a program or a library, and prints the packages that it needs.
finish_binary() {
  strip --remove-section=.comment --remove-section=.note "$1"
  install -d "$share/lintian/overrides"
  sed "s/^cpabe:/$package:/" "$here/lintian-overrides" >"$share/lintian/overrides/$package"
  (cd "$work" && dpkg-shlibdeps -O "$1" | cut -d = -f 2-)
}

# The arguments are its dependencies, and the file with the rest of its fields.
end_package() {
  cat - "$here/$2" >"$root/DEBIAN/control" <<END
Package: $package
Source: cpabe
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f 1)
Depends: $1
END
  (cd "$root" && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)
  dpkg-deb --root-owner-group --build "$root" dist >/dev/null
}

begin_package cpabe Unspecified
mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
depends=$(finish_binary "$root/usr/bin/cpabe")
end_package "$depends" control

begin_package libcpabe1 library
library=$(find "$root" -type f -name 'libcpabe.so.*')
depends=$(finish_binary "$library")
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
echo "libcpabe 1 libcpabe1 (>= $version)" >"$root/DEBIAN/shlibs"
dpkg-gensymbols -q -plibcpabe1 -v"$version" -e"$library" -P"$root" -O"$root/DEBIAN/symbols"
sed -i '1a * Build-Depends-Package: libcpabe-dev' "$root/DEBIAN/symbols"
end_package "$depends" control-library

begin_package libcpabe-dev development
if [ -d "$root/usr/lib/pkgconfig" ]; then
  # Debian looks for it under the architecture's name, one level deeper.
  own=$root/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
  mkdir "$own"
  mv "$root/usr/lib/pkgconfig" "$own"
  sed -i 's|{pcfiledir}|&/..|' "$own/pkgconfig/cpabe.pc"
fi
end_package "libcpabe1 (= $version)" control-development
ls "$PWD"/dist/*

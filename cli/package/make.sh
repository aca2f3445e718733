#!/bin/sh
# Makes a .deb and a tarball of a finished build, in its directory dist.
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
cmake --build . --target cpabe_portable >&2
rm -rf dist
mkdir dist

# Our notice, followed by the licence of each library that is compiled into the program, as given
# by the Debian package that it came from.
copyright() {
  cat "$here/copyright"
  for package in "$@"; do
    printf '\n\n======== %s ========\n\n' "$package"
    # These files are in Debian's machine-readable format, but the whole of ours is not.
    sed '/^Format:/d' "/usr/share/doc/$package/copyright"
  done
}
header_libraries="libcli11-dev nlohmann-json3-dev libtomlplusplus-dev"

name=cpabe-$version-linux-$(uname -m)
cmake --install . --strip --prefix "$work/$name" >/dev/null
strip -o "$work/$name/bin/cpabe" cli/cpabe_portable
documents=$work/$name/share/doc/cpabe
# shellcheck disable=SC2086  # the list is to be split
copyright $header_libraries libsodium-dev libzstd-dev libutf8proc-dev libstdc++6 >"$documents/copyright"
# Other systems do not have the licences that the notices refer to.
mkdir "$documents/common-licenses"
grep -o 'common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' "$documents/copyright" | sort -u |
  while read -r licence; do cp "/usr/share/$licence" "$documents/$licence"; done
tar -C "$work" --sort=name --owner=0 --group=0 --mtime="@$SOURCE_DATE_EPOCH" \
  -czf "dist/$name.tar.gz" "$name"

root=$work/debian/cpabe
share=$root/usr/share
DESTDIR=$root cmake --install . --prefix /usr >/dev/null
strip --remove-section=.comment --remove-section=.note "$root/usr/bin/cpabe"
mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
for page in "$share"/man/man?/*; do
  if [ -L "$page" ]; then
    ln -s "$(readlink "$page").gz" "$page.gz"
    rm "$page"
  else
    gzip -9n "$page"
  fi
done
# shellcheck disable=SC2086
copyright $header_libraries >"$share/doc/cpabe/copyright"
install -D -m 644 "$here/lintian-overrides" "$share/lintian/overrides/cpabe"
gzip -9n >"$share/doc/cpabe/changelog.gz" <<END
cpabe ($version) unstable; urgency=medium

  * Built from the source tree, whose history lists the changes.

 -- $maintainer  $(date -Ru -d "@$SOURCE_DATE_EPOCH")
END

mkdir "$root/DEBIAN"
touch "$work/debian/control"  # dpkg-shlibdeps asks for one
depends=$(cd "$work" && dpkg-shlibdeps -O "$root/usr/bin/cpabe" | cut -d = -f 2-)
cat - "$here/control" >"$root/DEBIAN/control" <<END
Package: cpabe
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f 1)
Depends: $depends
END
(cd "$root" && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)
dpkg-deb --root-owner-group --build "$root" dist >/dev/null
ls "$PWD"/dist/*

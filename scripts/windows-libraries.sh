#!/usr/bin/env bash
# Cross-builds the static libraries that cudnnctl.exe links, from the distribution's source packages.
# Usage: windows-libraries.sh PREFIX
set -euo pipefail

prefix=$1
host=x86_64-w64-mingw32
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A private source list leaves the computer's own apt settings alone.
fetch_sources() {
  mkdir -p "$work"/apt/{lists/partial,parts,cache}
  local file
  for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    [ -f "$file" ] || continue
    sed -e 's/^Types:.*/Types: deb-src/' -e 's/^deb /deb-src /' "$file" >"$work/apt/parts/$(basename "$file")"
  done
  local options=(-qq -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$work/apt/parts"
    -o Dir::State::lists="$work/apt/lists" -o Dir::Cache="$work/apt/cache" -o APT::Sandbox::User="$(id -un)")
  # A third-party repository without sources must not stop the build.
  apt-get "${options[@]}" update || true
  (cd "$work" && apt-get "${options[@]}" source "$@")
}

# The distribution's patches touch Makefile.am; the shipped configure scripts are still right.
run_make() {
  make -s -j"$(nproc)" ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=: "$@"
}

configure() {
  ./configure -q --host=$host --prefix="$prefix" --disable-shared --enable-static \
    CFLAGS='-O2 -ffunction-sections -fdata-sections' CPPFLAGS="-I$prefix/include -DLZMA_API_STATIC" \
    LDFLAGS="-L$prefix/lib" "$@"
}

build_lzma() (
  cd "$work"/xz-utils-*/
  configure --disable-nls --disable-doc --enable-threads=vista
  run_make -C src/liblzma install
)

build_jansson() (
  cd "$work"/jansson-*/
  cmake -S . -B out -G Ninja --log-level=ERROR -Wno-deprecated -DCMAKE_POLICY_VERSION_MINIMUM=3.5 \
    -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=$host-gcc -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DUSE_WINDOWS_CRYPTOAPI=OFF -DJANSSON_WITHOUT_TESTS=ON \
    -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF
  cmake --build out --target install
)

build_libarchive() (
  cd "$work"/libarchive-*/
  configure --disable-{bsdtar,bsdcat,bsdcpio,acl,xattr,posix-regex-lib} \
    --without-{bz2lib,libb2,iconv,lz4,zstd,openssl,xml2,expat,cng}
  run_make install-libLTLIBRARIES install-includeHEADERS
  # The tests read libarchive's RAR samples: no free program writes that format.
  mkdir -p "$prefix/share/rar-samples"
  cp libarchive/test/test_read_format_rar*.uu "$prefix/share/rar-samples"
)

fetch_sources xz-utils jansson libarchive
build_jansson &
jansson=$!
build_lzma
wait $jansson
build_libarchive
touch "$prefix/complete"

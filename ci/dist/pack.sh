#!/usr/bin/env bash
# Packs an archive for each target into .build/dist, and their SHA256SUMS.
#
#     pack.sh [OS/ARCH...]
#
# Linux's are built with cgo, and measure; the others only read results.
# CC_FOR_linux_ARCH names a C compiler, CGO_CFLAGS_FOR_linux_ARCH gives it flags,
# BUILDFLAGS takes the place of -trimpath, and FLAG_WITHOUT_CGO is one more flag for the other systems.
set -euo pipefail
cd "$(dirname "$0")/../.."
umask 022
export LC_ALL=C TZ=UTC

known=(linux/amd64 linux/arm64 darwin/arm64 darwin/amd64 windows/amd64)
(($# > 0)) || set -- "${known[@]}"
host=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
read -ra flags <<<"${BUILDFLAGS--trimpath}"

fail() {
  echo "make dist: $*" >&2
  exit 2
}

# compiler TARGET prints the C compiler of a Linux target.
compiler() {
  local chosen=CC_FOR_${1/\//_}
  case $1 in
    "$host") echo "${!chosen:-$(go env CC)}" ;;
    linux/amd64) echo "${!chosen:-x86_64-linux-gnu-gcc}" ;;
    linux/arm64) echo "${!chosen:-aarch64-linux-gnu-gcc}" ;;
  esac
}

# need TARGET PROGRAM REMEDY stops if the program is absent.
need() {
  local target others=()
  command -v "$2" >/dev/null && return
  for target in "${known[@]}"; do
    [[ $target == "$1" ]] || others+=("$target")
  done
  fail "$1 needs $2, which is not installed. $3, or leave the target out:
    make dist TARGETS='${others[*]}'"
}

# build TARGET FILE
build() {
  local settings=(CGO_ENABLED=0) cflags=CGO_CFLAGS_FOR_${1/\//_} more=(${FLAG_WITHOUT_CGO:+"$FLAG_WITHOUT_CGO"})
  if [[ $1 == linux/* ]]; then
    settings=(CGO_ENABLED=1 "CC=$(compiler "$1")" "CGO_CFLAGS=${!cflags:-$(go env CGO_CFLAGS)}")
    more=()
  fi
  env GOOS="${1%/*}" GOARCH="${1#*/}" "${settings[@]}" \
    go build -buildvcs=auto -ldflags=-s "${flags[@]}" "${more[@]}" -o "$2" ./ci/kernelgate
}

[[ $host == linux/* ]] || fail "it runs on Linux; here, use go build ./ci/kernelgate"
for target; do
  [[ " ${known[*]} " == *" $target "* ]] || fail "the target is \"$target\": expected some of ${known[*]}"
  case $target in
    linux/*)
      read -r cc _ <<<"$(compiler "$target")"
      need "$target" "$cc" "Install a C compiler for it, name another in CC_FOR_${target/\//_}"
      ;;
    windows/*) need "$target" zip "Install it" ;;
  esac
done

version=$(git describe --tags --match 'v[0-9]*' --always --dirty --abbrev=12 2>/dev/null) || version=devel
# A zip file has no date before 1980.
epoch=${SOURCE_DATE_EPOCH:-$(git log -1 --no-show-signature --format=%ct 2>/dev/null || echo 315532800)}

# The archives of an earlier run stay until all of these are whole.
mkdir -p .build
work=$(mktemp -d "$PWD/.build/dist.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/dist" "$work/common/completions"
cp -R README.md docs "$work/common"
build "$host" "$work/native"
for script in bash:kernelgate.bash zsh:_kernelgate fish:kernelgate.fish powershell:kernelgate.ps1; do
  "$work/native" completion "${script%:*}" >"$work/common/completions/${script#*:}"
done

for target in $(printf '%s\n' "$@" | sort -u); do
  name=kernelgate-$version-${target/\//-}
  command=$work/$name/kernelgate$(GOOS=${target%/*} go env GOEXE)
  cp -R "$work/common" "$work/$name"
  if [[ $target == "$host" ]]; then
    cp "$work/native" "$command"
  else
    build "$target" "$command"
  fi
  ci/dist/notices.sh "$command" >"$work/$name/THIRD-PARTY-NOTICES.txt"

  # Order, owners, modes and dates are fixed, so that a commit always gives the same bytes.
  chmod -R u=rwX,go=rX,a-s "$work/$name"
  find "$work/$name" -exec touch -d "@$epoch" {} +
  if [[ $target == windows/* ]]; then
    archive=$name.zip
    (cd "$work" && find "$name" | sort | zip -q -X -@ "dist/$archive")
  else
    archive=$name.tar.gz
    tar -c -C "$work" --format=ustar --sort=name --owner=0 --group=0 --numeric-owner "$name" | gzip -n >"$work/dist/$archive"
  fi

  if [[ $target == linux/* ]]; then
    glibc=$(readelf --version-info "$command" | sed -n 's/.*Name: GLIBC_\([0-9.]\+\) .*/\1/p' | sort -V | tail -n 1)
    echo ".build/dist/$archive${glibc:+ needs glibc $glibc}"
  else
    echo ".build/dist/$archive does all but measure"
  fi
done

(cd "$work/dist" && sha256sum kernelgate-* >SHA256SUMS)
rm -rf .build/dist
mv "$work/dist" .build/dist

#!/usr/bin/env bash
# Unpacks the gateways that test/gateways runs into .tmp/gateways/bin, where the tests look first.
# nginx and Caddy are Debian's. Traefik is conda-forge's, and is left out where there is no micromamba.
# No package is installed, so no service starts.
set -euo pipefail
cd "$(dirname "$0")/.."
home=$PWD/.tmp/gateways
mkdir -p "$home/bin"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

from_debian() {
  local package=$1 program=$2
  [ -x "$home/bin/$package" ] && return
  (
    cd "$work"
    download() { apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package"; }
    download || { apt-get update -qq && download; }
    dpkg-deb --extract "$package"_*.deb "$package"
    mv "$package/$program" "$home/bin/"
  )
}

from_debian nginx usr/sbin/nginx
from_debian caddy usr/bin/caddy
"$home/bin/nginx" -v
echo "caddy $("$home/bin/caddy" version)"

if [ ! -x "$home/bin/traefik" ] && command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$work/traefik" --channel conda-forge traefik=3.7
  cp "$work/traefik/bin/traefik" "$home/bin/"
fi
if [ -x "$home/bin/traefik" ]; then
  "$home/bin/traefik" version | sed -n 's/^Version: */traefik /p'
else
  echo 'Traefik is left out: it needs micromamba.' >&2
fi

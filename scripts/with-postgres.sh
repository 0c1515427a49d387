#!/usr/bin/env bash
# Runs a command with TEST_DATABASE_URL set to a throw-away PostgreSQL server on loopback, with default durability.
set -euo pipefail

bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
[ -x "$bin/initdb" ] || bin=$(dirname "$(command -v initdb)")
folder=$(mktemp -d)
port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })')

# PostgreSQL refuses to run as root.
as_owner=()
if [ "$(id -u)" = 0 ]; then
  chown postgres "$folder"
  as_owner=(runuser -u postgres --)
fi
postgres() { (cd "$folder" && "${as_owner[@]}" "$bin/$1" -D data "${@:2}" >/dev/null); }

trap 'postgres pg_ctl -m immediate stop || true; rm -rf "$folder"' EXIT
postgres initdb --no-sync -U postgres -A trust -E UTF8 --locale C
postgres pg_ctl -w -l log -o "-p $port -h 127.0.0.1 -k $folder" start
TEST_DATABASE_URL="postgres://postgres@127.0.0.1:$port/postgres" "$@"

#!/usr/bin/env bash
# Installs the committed tree as a user would, from a tarball and from a git URL, and tries each install.
# Usage: check-package.sh [git | tarball]; by default both, side by side.
# Needs `npm ci` to have run here: the tarball is built, and the types are checked, with this checkout's tools.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
export npm_config_audit=false npm_config_fund=false npm_config_prefer_offline=true npm_config_loglevel=error
unset DATABASE_URL HOST PORT "${!PAT_@}"

finish() {
  for job in $(jobs -p); do kill -- "-$job" 2>/dev/null || true; done
  wait
  rm -rf "$work"
}
trap finish EXIT
# Each job gets a process group, so that its server ends with it.
set -m

fail() {
  echo "$*" >&2
  exit 1
}

serves() {
  local port url
  port=$(node -e "const server = net.createServer().listen(0, '127.0.0.1', () => { console.log(String(server.address().port)); server.close(); })")
  url=http://127.0.0.1:$port
  PORT=$port "$1" serve >serve.log &
  local server=$!
  get() { curl --fail --silent --show-error --location --noproxy '*' "$@"; }
  for _ in $(seq 120); do
    [[ -s serve.log ]] && break
    kill -0 "$server" || fail 'The server did not start.'
    sleep 0.5
  done
  get "$url/readyz" >/dev/null
  get "$url/docs" >/dev/null
  local script
  script=$(get "$url/console" | grep -o -m1 '/console/[^"]*\.js' | sed -n 1p) || fail 'The console names no script.'
  get "$url$script" >/dev/null
  "$1" policy publish starter:free-tier >/dev/null
  kill "$server"
  wait "$server"
}

imports() {
  cat >uses.mts <<'CODE'
import { Agent, AgentKey } from 'pat-authority/agent';
import * as guard from 'pat-authority/guard';
import * as odrl from 'pat-authority/odrl';

export const agent: Agent = new Agent({ url: 'https://example.com', id: 'a', key: AgentKey.generate() });
// @ts-expect-error The types must be real, and not `any`.
export const missing = [guard.missing];
// @ts-expect-error As above.
export const absent = [odrl.absent];
for (const library of [guard, odrl]) if (!Object.keys(library).length) throw new Error('A library exports nothing.');
CODE
  "$repo/node_modules/.bin/tsc" --strict --module nodenext --target es2023 --types node \
    --typeRoots "$repo/node_modules/@types" uses.mts
  node uses.mjs
}

try() {
  local way=$1 source=$2
  local package=$work/$way/node_modules/pat-authority program=$work/$way/node_modules/.bin/pat-authority
  mkdir "$work/$way" "$work/$way-elsewhere"
  cd "$work/$way"
  npm install --prefix . "$source" >/dev/null
  imports
  diff -r "$work/source/policies" "$package/policies"
  diff <(cd "$work/source/migrations" && find . -name '*.ts' | sed 's/ts$/js/' | sort) \
    <(cd "$package/dist/migrations" && find . -name '*.js' | sort)
  cd "$work/$way-elsewhere"
  "$program" demo >/dev/null
  serves "$program"
  echo "The $way install works (${SECONDS} s)."
}

commit=$(git -C "$repo" rev-parse HEAD)
mkdir "$work/source"
git -C "$repo" archive "$commit" | tar -x -C "$work/source"

from_tarball() {
  cd "$work/source"
  ln -s "$repo/node_modules" node_modules
  npm pack --pack-destination "$work" >/dev/null
  try tarball "$work"/pat-authority-*.tgz
}

from_git() { try git "git+file://$repo#$commit"; }

declare -A job_of
for way in ${1:-git tarball}; do
  "from_$way" &
  job_of[$way]=$!
done
for way in "${!job_of[@]}"; do wait "${job_of[$way]}" || fail "The $way install failed."; done

# Sourced by .ci/run. Runs named steps, goes on after one fails, and ends with the time of each.
steps_folder=$(mktemp -d)
trap 'rm -rf "$steps_folder"' EXIT

# step NAME COMMAND...
step() {
  local name=$1 outcome=ok TIMEFORMAT='%0R %0U %0S' timing wall user system
  shift
  echo "== $name"
  timing=$(mktemp -p "$steps_folder")
  # In a subshell, or the background's CPU time would count towards the step during which it ends.
  (time "$@" 2>&3) 3>&2 2>"$timing" || outcome=FAILED
  read -r wall user system <"$timing"
  printf '%-6s %4d s %4d s of CPU  %s\n' "$outcome" "$wall" $((user + system)) "$name" | tee -a "$steps_folder/summary"
}

# Runs a function of steps on the CPU time that the others leave. What it prints is held until `finish`.
in_background() {
  {
    renice -n 19 -p "$BASHPID" >/dev/null || true
    "$1"
  } >"$steps_folder/background" 2>&1 &
  background=$!
}

has_failed() { grep -q ^FAILED "$steps_folder/summary"; }

finish() {
  if [ -n "${background:-}" ]; then
    wait "$background" || echo 'FAILED to finish the steps in the background' >>"$steps_folder/summary"
    cat "$steps_folder/background"
  fi
  echo "== Finished in $SECONDS s"
  cat "$steps_folder/summary"
  if has_failed; then exit 1; fi
  exit 0
}

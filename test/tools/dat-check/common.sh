# shellcheck shell=bash
# What the tests of dat-check share. The caller's first argument is BUILD.
# shellcheck disable=SC2317 # cases are called through `check`
. test/tools/cases.sh

# shellcheck disable=SC2034 # for the callers
tool=$build/stage/bin/dat-check
report=$scratch/reports/report
mkdir -m 777 "$scratch/reports"
# shellcheck disable=SC2034 # for the callers
faulty=(env "LD_PRELOAD=$build/test/tools/faulty.so" "ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0")

# reports STATUS PATTERN COMMAND...: as `exits`, with a new report.
reports() {
  rm -f "$report"
  exits "$@" --report "$report"
}

# holds PATTERN...: each matches the report. \n matches between its lines.
holds() {
  local pattern
  for pattern; do
    grep -qzP -- "$pattern" "$report" || { cat "$report" && echo "the report lacks $pattern" && return 1; }
  done
}

# Makes `moved` a command that runs a moved copy of the installed tree, as an ordinary user.
move_away() {
  mkdir -p "$scratch/tree/"{bin,"$TEST_LIBDIR"}
  cp "$build"/stage/bin/dat-{check,info} "$scratch/tree/bin"
  cp -a "$build/stage/$TEST_LIBDIR"/lib{dat2,dapl}* "$scratch/tree/$TEST_LIBDIR"
  chmod -R a+rX "$scratch"
  moved=(env -u LD_LIBRARY_PATH "TMPDIR=$scratch/reports" "$scratch/tree/bin/dat-check")
  # An ordinary user is root only within the test's own user namespace.
  [[ $(</proc/self/uid_map) == *' 1' ]] || moved=(setpriv --reuid 65534 --regid 65534 --clear-groups "${moved[@]}")
}

# listen COMMAND...: sets server and port.
listen() {
  : >"$scratch/server"
  "$@" --listen --port 0 >"$scratch/server" 2>&1 &
  server=$!
  await_output "$scratch/server" 'port [0-9]+$' "$server" && port=$(grep -oP 'port \K\d+$' "$scratch/server")
}

# listener_ends STATUS PATTERN
listener_ends() { ends "$server" "$1" "$scratch/server" "$2"; }

# shellcheck shell=bash
# Helpers for test scripts. A script prints TAP: a line for each case, and then the plan.

cases=0 failed=0

# pass NAME
pass() {
  echo "ok - $1"
  cases=$((cases + 1))
}

# fail NAME WHY
fail() {
  printf 'not ok - %s\n# %s\n' "$1" "$2"
  cases=$((cases + 1)) failed=$((failed + 1))
}

# skip NAME WHY: this machine cannot run the case.
skip() { pass "$1 # SKIP $2"; }

# exclude NAME WHY: the case does not apply, because the device or the build lacks a feature.
exclude() { skip "$1" "excluded: $2"; }

# check NAME COMMAND...: passes if COMMAND succeeds; if not, shows the end of its output.
check() {
  local check_output check_status=0
  check_output=$(mktemp)
  "${@:2}" >"$check_output" 2>&1 || check_status=$?
  if ((check_status == 0)); then
    pass "$1"
  else
    fail "$1" "exit status $check_status"
    tail -n 60 "$check_output" | awk '{print "#   " $0}'
  fi
  rm -f "$check_output"
}

# sharing_plan COMMAND...: runs a program that prints TAP. A stream has one plan, so ours takes in its own.
sharing_plan() {
  local output status plan
  output=$(mktemp)
  "$@" | tee "$output" | grep --line-buffered -av '^1\.\.'
  status=${PIPESTATUS[0]} plan=$(grep -aoP '^1\.\.\K\d+' "$output")
  rm "$output"
  cases=$((cases + plan))
  ((status == 0 && plan > 0)) || failed=$((failed + 1))
}

# finish: prints the plan and ends the script, with status 1 if anything failed.
finish() {
  echo "1..$cases"
  exit $((failed > 0))
}

# in_spare_time COMMAND...: long work with no deadline gives way to the other tests.
in_spare_time() {
  local group=/proc/self/autogroup status=0
  # Linux may share the CPUs among sessions first, and meson gives each test one.
  [[ -f $group && $(ps -o sid= $$) -eq $$ ]] || group=/dev/null
  echo 19 >"$group"
  chrt --idle 0 "$@" || status=$?
  echo 0 >"$group"
  return "$status"
}

# For a namespace or guest of our own: keeps outgoing connections, and their TIME_WAIT, off the
# fixed ports that dtest and dapltest listen on.
spare_fixed_ports() { echo 46000 60999 >/proc/sys/net/ipv4/ip_local_port_range; }

# in_new_network COMMAND...: runs COMMAND in a new network namespace, where nothing is up.
in_new_network() {
  local unshare=(unshare --net --uts)
  ((EUID == 0)) || unshare+=(--map-root-user)
  "${unshare[@]}" "$@"
}

# apart COMMAND...: the same, with loopback up. Unlike `isolated`, never on the host's own network.
apart() { in_new_network sh -c 'ip link set lo up && hostname localhost && exec "$@"' sh "$@"; }

# isolated COMMAND...: runs COMMAND in a network namespace that has loopback alone, where fixed
# ports are free and nothing can reach it. Without the right to make one, runs it in place.
isolated() {
  if apart true 2>/dev/null; then
    apart bash -c "$(declare -f spare_fixed_ports)"'; spare_fixed_ports && exec "$@"' bash "$@"
  else
    "$@"
  fi
}

# staged_flags TREE PACKAGE: what pkg-config says of a staged tree. Only one made for /usr must be told where it is.
staged_flags() {
  local options=(--cflags --libs)
  [[ $TEST_PREFIX != /usr ]] || options+=("--define-variable=prefix=$1")
  PKG_CONFIG_LIBDIR=$1/$TEST_LIBDIR/pkgconfig pkg-config "${options[@]}" "$2"
}

# loaded TRACE: the DAT libraries that were loaded, one real path a line, by the programs run with
# LD_DEBUG=files and LD_DEBUG_OUTPUT=TRACE.
loaded() {
  grep -hoP 'calling init: \K.*/libda(t|t2|pl\w+)\.so[.0-9]*$' "$1".* | sort -u |
    xargs -rd '\n' realpath | sort -u
}

# loaded_exactly TRACE LIBRARY...
loaded_exactly() { diff <(realpath "${@:2}" | sort) <(loaded "$1"); }

# calls_every_function LIBRARY TRACE CALLER: the files whose path begins with CALLER did so, when run
# with LD_DEBUG=bindings and LD_DEBUG_OUTPUT=TRACE. The linker binds a function at its first call.
# It writes a line in two parts, so two threads' bindings may share one.
calls_every_function() {
  diff <(nm -D --defined-only "$1" | grep -oP ' T \Kdat_\w+' | sort) \
    <(grep -hoP "binding file \Q$3\E[^[]*\[0\] to [^[]*/\Q${1##*/}\E \[0\]: normal symbol .\Kdat_\w+" "$2".* | sort -u)
}

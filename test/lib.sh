# shellcheck shell=bash
# Helpers for test scripts. A script prints one PASS, FAIL, SKIP or EXCLUDED line a case, then its totals.

passed=0 failed=0 skipped=0

# pass NAME
pass() {
  echo "PASS $1"
  passed=$((passed + 1))
}

# fail NAME [WHY]
fail() {
  echo "FAIL $1${2:+: $2}"
  failed=$((failed + 1))
}

# skip NAME WHY: this machine cannot run the case. A CI machine must be able to.
skip() {
  if [[ ${CI:-} == true ]]; then
    fail "$1${2:+: $2} (with CI=true a skip is a failure)"
  else
    echo "SKIP $1${2:+: $2}"
    skipped=$((skipped + 1))
  fi
}

# exclude NAME WHY: the case does not apply, because the device lacks a feature.
exclude() { echo "EXCLUDED $1: $2"; }

# check NAME COMMAND...: passes if COMMAND succeeds; if not, shows the end of its output.
check() {
  local check_output check_status=0
  check_output=$(mktemp)
  "${@:2}" >"$check_output" 2>&1 || check_status=$?
  if ((check_status == 0)); then
    pass "$1"
  else
    fail "$1" "exit status $check_status"
    tail -n 60 "$check_output" | sed 's/^/    /'
  fi
  rm -f "$check_output"
}

# include PREFIX COMMAND...: runs a program that reports in this format, puts PREFIX before the
# names of its cases, and adds them to our totals. A program that dies early, runs no case, or
# disagrees with its own totals is one more failure.
include() {
  local prefix=$1 line status=0 totals='' reported=0
  local passed_before=$passed failed_before=$failed
  local totals_line='^([0-9]+) passed, ([0-9]+) failed(, [0-9]+ skipped)?$'
  local end_line='^(.*)include: exit status ([0-9]+)$'
  while IFS= read -r line; do
    case $line in
      'PASS '*) pass "$prefix${line#* }" ;;
      'FAIL '*) fail "$prefix${line#* }" ;;
      'SKIP '*) skip "$prefix${line#* }" ;;
      'EXCLUDED '*) echo "EXCLUDED $prefix${line#* }" ;;
      *)
        if [[ $line =~ $totals_line ]]; then
          totals=$line
        elif [[ $line =~ $end_line ]]; then
          status=${BASH_REMATCH[2]}
          printf '%s' "${BASH_REMATCH[1]:+${BASH_REMATCH[1]}$'\n'}"
          break
        else
          printf '%s\n' "$line"
        fi
        continue
        ;;
    esac
    reported=$((reported + 1))
  done < <(
    set +e
    ("${@:2}") 2>&1 </dev/null
    echo "include: exit status $?"
  )
  if [[ -z $totals ]]; then
    fail "${prefix}totals" "ended with status $status and no totals"
  elif ((failed > failed_before)); then
    return 0
  elif ((status != 0 || reported == 0)); then
    fail "${prefix}totals" "ended with status $status after $reported cases"
  elif [[ $totals != "$((passed - passed_before)) passed, 0 failed"* ]]; then
    fail "${prefix}totals" "its PASS and FAIL lines do not add up to its totals"
  fi
}

# finish: prints the totals and ends the script, with status 1 if anything failed.
finish() {
  local skips=''
  ((skipped == 0)) || skips=", $skipped skipped"
  echo "$passed passed, $failed failed$skips"
  exit $((failed > 0))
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
apart() { in_new_network sh -c 'ip link set lo up && exec "$@"' sh "$@"; }

# isolated COMMAND...: runs COMMAND in a network namespace that has loopback alone, where fixed
# ports are free and nothing can reach it. Without the right to make one, runs it in place.
isolated() {
  if in_new_network true 2>/dev/null; then
    apart bash -c "$(declare -f spare_fixed_ports)"'
      hostname localhost && spare_fixed_ports && exec "$@"' bash "$@"
  else
    "$@"
  fi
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

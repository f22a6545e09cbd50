# shellcheck shell=bash
# What dat-perf and the example must do on every provider. The caller's first argument is BUILD.
# shellcheck disable=SC2317 # cases are called through `check`
. test/lib.sh

build=$(realpath "$1")
perf=$build/stage/bin/dat-perf
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# exits STATUS PATTERN COMMAND...: the command ends with that status, and its output matches.
exits() {
  local output status=0
  output=$(timeout -k 2 100 "${@:3}" 2>&1) || status=$?
  echo "$output"
  ((status == $1)) || { echo "status $status, not $1" && return 1; }
  grep -qE -- "$2" <<<"$output"
}

# verified COMMAND...
verified() { exits 0 '^Verified [1-9][0-9]* bytes: all intact' "$@" --verify; }

# await_output FILE PATTERN PID
await_output() {
  local deadline=$((SECONDS + 60))
  until grep -qE -- "$2" "$1"; do
    if ! kill -0 "$3" || ((SECONDS > deadline)); then
      cat "$1"
      return 1
    fi
    sleep 0.02
  done
}

# start_server COMMAND...: sets server, address and port.
start_server() {
  : >"$scratch/server"
  "$@" --server --port 0 >"$scratch/server" 2>&1 &
  server=$!
  await_output "$scratch/server" 'port [0-9]+$' "$server" &&
    read -r address port < <(sed -n 's/.*listening on \(.*\) port/\1/p' "$scratch/server")
}

# ends PID STATUS FILE PATTERN: the process ends by itself with that status, and FILE then matches.
ends() {
  local status=0
  timeout 60 tail --pid "$1" -s 0.02 -f /dev/null || kill -KILL "$1"
  wait "$1" || status=$?
  cat "$3"
  ((status == $2)) && grep -qE -- "$4" "$3"
}

stop() {
  kill -KILL "$1"
  wait "$1"
  return 0
}

# visit COMMAND...: a client of the server that was started last. Both must succeed.
visit() {
  verified "$@" --client "$address" --port "$port" -n 20 -s 1,70000 || { stop "$server" && return 1; }
  ends "$server" 0 "$scratch/server" listening
}

server_and_client() { start_server "$perf" -a "$adapter" && visit "$perf" -a "$adapter"; }

# start_long_run OPTION...: sets server and client, once they are connected and past a first result.
start_long_run() {
  start_server "$perf" -a "$adapter" --timeout 2 || return
  : >"$scratch/client"
  "$perf" -a "$adapter" -c "$address" -p "$port" --timeout 2 -t 0.5 -s "$(seq -s, 1 60)" "$@" \
    >"$scratch/client" 2>&1 &
  client=$!
  await_output "$scratch/client" '^[a-z]+-(lat|bw) ' "$client"
}

# outlives SURVIVOR SIGNAL VICTIM OPTION...: each end is `server` or `client`.
outlives() {
  local server client status=0
  start_long_run "${@:4}" || return
  kill "-$2" "${!3}"
  ends "${!1}" 1 "$scratch/$1" '^dat-perf: ' || status=1
  stop "${!3}"
  return "$status"
}

no_server() {
  start_server "$perf" -a "$adapter" && stop "$server" &&
    exits 1 "cannot connect to $address port $port" "$perf" -a "$adapter" -c "$address" -p "$port"
}

json() {
  "$perf" -a "$adapter" --json -n 30 -s 3,1K:2K --idle 2 -m wait write-lat read-lat send-bw connect |
    test/tools/check-json 30 {write-lat,read-lat,send-bw}:{3,1024,2048} connect \
      "adapter=$adapter" mode=wait idle=2 verified=False
}

# says_hello PROGRAM [ADAPTER]
says_hello() { diff <(timeout 60 "$@") <(printf 'received: hello by send\nwritten: hello by RDMA write\n'); }

# silent_under_memcheck COMMAND...: leaks count only on tcp, since rdma-core has some of its own.
silent_under_memcheck() {
  local leaks=no
  [[ $adapter != tcp-* ]] || leaks=full
  valgrind --quiet --error-exitcode=9 --leak-check=$leaks "$@"
}

# traffic_cases ADAPTER
traffic_cases() {
  local mode
  adapter=$1
  for mode in poll wait memory; do
    check "verified-$mode" verified "$perf" -a "$adapter" -m "$mode" -t 0.02 -s 1,4099,300K
  done
  check unverified exits 0 '^register +8 ' "$perf" -a "$adapter" -t 0.02 -s 8
  check depth-1 verified "$perf" -a "$adapter" -d 1 -m wait -n 9 -s 8 {send,write,read}-bw
  check odd-depth verified "$perf" -a "$adapter" -d 13 -n 101 -s 77 {send,write,read}-bw
  check json json
  if ! command -v valgrind >/dev/null; then
    skip memcheck 'valgrind is not installed'
  elif [[ ! ${SANITIZER:-} ]]; then
    check memcheck silent_under_memcheck "$perf" -a "$adapter" -m wait -n 5 -s 8,70000 --verify
  fi
  check server-and-client server_and_client
  check no-server no_server
  check killed-server outlives client KILL server send-lat
  check killed-client outlives server KILL client write-bw -m wait
}

# shellcheck shell=bash
# What the scripts of this folder share. Their first argument is the build folder.

. test/lib.sh

build=$(realpath "${1:?usage: $0 BUILD}")
programs=$build/test/registry
stage=$build/stage
lib=$stage/$TEST_LIBDIR
stock=dat/registry/dat.conf
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export LD_LIBRARY_PATH=$lib:$programs
PATH=$stage/bin:$programs:$PATH:/usr/sbin:/sbin

# gives STATUS OUTPUT ERRORS COMMAND...: the last two patterns are globs for all of stdout and stderr.
gives() {
  local status=0
  "${@:4}" >"$scratch/out" 2>"$scratch/err" || status=$?
  echo "status $status; stdout: $(<"$scratch/out"); stderr: $(<"$scratch/err")"
  # shellcheck disable=SC2053
  [[ $status == "$1" && $(<"$scratch/out") == $2 && $(<"$scratch/err") == $3 ]]
}

# one_line TEXT: a pattern for `gives` that matches a single log line holding TEXT.
one_line() { printf 'redapl: *([!\n])%s*([!\n])' "$1"; }

# line NAME LIBRARY PARAMETER [VERSION]: an entry of dat.conf.
line() { echo "$1 u${4:-2.0} nonthreadsafe default $2 dapl.${4:-2.0} \"$3\" \"\""; }

# verdict WORD ADAPTER: dat-info says WORD, with a cause, a remedy and a failure unless it is "ok".
verdict() {
  if [[ $1 == ok ]]; then
    gives 0 "$2*status +( )ok*address*max_eps*" '' dat-info "$2"
  else
    gives 1 "$2*status +( )$1*cause +( )?*remedy +( )?*" '*' dat-info "$2"
  fi
}

# without_dat_conf COMMAND...: runs COMMAND where /etc is empty, and the prefix's too.
without_dat_conf() {
  local unshare=(unshare --mount)
  ((EUID == 0)) || unshare+=(--map-root-user)
  # shellcheck disable=SC2016
  "${unshare[@]}" sh -ec 'mount -t tmpfs none /etc; [ ! -d "$0" ] || mount -t tmpfs none "$0"; exec "$@"' "$TEST_SYSCONFDIR" "$@"
}

# lists FILE NAME...: programs see just those adapters, and no message. FILE may be "none".
lists() {
  local names=("${@:2}") run=(env "DAT_OVERRIDE=$1")
  [[ $1 != none ]] || run=(without_dat_conf env -u DAT_OVERRIDE)
  gives 0 '*' '' "${run[@]}" show-conf && [[ $(cut -d' ' -f2 "$scratch/out" | paste -sd' ') == "${names[*]}" ]]
}

# as_azure_does ADDRESS: the stock file, with the one line that Azure's agent finds and rewrites.
as_azure_does() {
  sed -E 's/(ofa-v2-ib0 u2.0 nonthreadsafe default libdaplofa.so.2 dapl.2.0) "\S+ 0"/\1 "'"$1"' 0"/' "$stock"
}

# talk ADAPTER: DAT 1.2 and 2.0 programs converse, each way round.
talk() {
  local mode
  for mode in processes threads; do
    check "1.2 serves 2.0 on $1, as $mode" pair $mode "$1" libpeer1.so libpeer2.so
    check "2.0 serves 1.2 on $1, as $mode" pair $mode "$1" libpeer2.so libpeer1.so
  done
}

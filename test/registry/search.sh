#!/bin/bash
# Which dat.conf is read where there are several, and where the stock one is put. Runs in its own
# mount namespace, with an /etc of its own.
# shellcheck disable=SC2317 # functions are called through `check`
. test/registry/common.sh

mount -t tmpfs none /etc
[[ ! -d $TEST_SYSCONFDIR ]] || mount -t tmpfs none "$TEST_SYSCONFDIR"

# make_as KIND PATH
make_as() {
  local name=$2
  case $1 in
    site) line "$name" libdapltcp.so.2 lo >"$2" ;;
    bad) echo not an entry >"$2" ;;
    stock) cat "$stock" >"$2" ;;
    empty) : >"$2" ;;
    comments) printf '# none yet\n\n' >"$2" ;;
    folder) mkdir "$2" ;;
    null) ln -s /dev/null "$2" ;;
    dangling) ln -s gone "$2" ;;
  esac
}
# host KIND KIND: what /etc/rdma/dat.conf and /etc/dat.conf are.
host() {
  rm -rf /etc/rdma /etc/dat.conf
  mkdir /etc/rdma
  make_as "$1" /etc/rdma/dat.conf
  make_as "$2" /etc/dat.conf
}

for kind in empty comments folder null stock; do
  host $kind site
  check "$kind does not hide a site's file" gives 0 'list /etc/dat.conf *' '' show-conf
done
# The build's own folder is searched first, and a package's is /etc.
first=/etc/rdma/dat.conf
[[ $TEST_SYSCONFDIR != /etc ]] || first=/etc/dat.conf
host site site
check "the first of a site's files wins" gives 0 "list $first *" '' show-conf
make_as bad "$first"
check 'a bad file is reported, not passed over' gives 0 '' "*$first:1: *" show-conf
# reads PATH
reads() { gives 0 "*\"dat_conf\": $1,*" '' dat-info --json tcp-lo; }
for kinds in 'empty stock /etc' 'comments stock /etc' 'stock comments /etc/rdma'; do
  read -r first second folder <<<"$kinds"
  host "$first" "$second"
  check "of $first and $second, the stock file is read" reads "\"$folder/dat.conf\""
done
host empty none
check 'a mount point alone is as no file' reads null

# EL's file for DAT 1.2.
compat=/etc/rdma/compat-dapl/dat.conf
host none site
mkdir "${compat%/*}"
{ line old libdapltcp.so.2 lo 1.2 && line OpenIB-cma libdaplcma.so.1 'ib0 0' 1.2; } >$compat
check "each version lists its own file" gives 0 $'old OpenIB-cma\n/etc/dat.conf' '' list-both libdat.so.1 libdat2.so.2
check 'whichever comes first' gives 0 $'/etc/dat.conf\nold OpenIB-cma' '' list-both libdat2.so.2 libdat.so.1
check "1.2 opens a line of compat-dapl's" gives 0 old '' plugin-host libdat.so.1 1.2 old
check '2.0 does not' gives 1 '' '*old: no such adapter in /etc/dat.conf*' plugin-host libdat2.so.2 2.0 old
check '1.2 keeps the built-in names' gives 0 tcp-lo '' plugin-host libdat.so.1 1.2 tcp-lo
DAT_OVERRIDE=/etc/dat.conf check "DAT_OVERRIDE wins over compat-dapl's" gives 0 /etc/dat.conf '' list-both libdat.so.1
make_as bad $compat
check "a bad file of compat-dapl's is reported" gives 0 '' "*$compat:1: *" list-both libdat.so.1
for kind in empty comments folder none; do
  rm -rf $compat && make_as $kind $compat
  check "$kind for compat-dapl leaves 1.2 the usual file" gives 0 /etc/dat.conf '' list-both libdat.so.1
done

place=$stage/share/redapl/place-dat-conf
places() { "$place" /etc && cmp "$stock" /etc/dat.conf; }
state() { find /etc "$scratch/prefix" -printf '%p %y %s %T@\n'; }
# changes_nothing COMMAND...
changes_nothing() { state >"$scratch/state" && "$@" && state | diff "$scratch/state" -; }
mkdir "$scratch/prefix"
for kind in none empty folder; do
  host $kind none
  check "the stock file is put beside $kind" places
done
for kinds in 'site none' 'none site' 'none empty' 'none dangling'; do
  # shellcheck disable=SC2086 # two words
  host $kinds
  check "but not on a host with $kinds" changes_nothing "$place" /etc
done
host none site
check "nor under a prefix, ahead of the site's" changes_nothing "$place" "$scratch/prefix"
host none none
DESTDIR=$scratch check 'nor in a staged tree' changes_nothing "$place" /etc
finish

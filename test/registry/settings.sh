#!/bin/bash
# How settings are read, what the logging ones do, and that the manual lists them all.
# shellcheck disable=SC2317 # functions are called through `check`
. test/registry/common.sh

# reads NAME=TEXT VALUE [WARNING]
reads() { gives 0 "$2" "${3:+$(one_line "$1 $3")}" env "$1" show-common "${1%%=*}"; }

check 'a default' reads DAPL_RNR_TIMER= 12
check 'a default left to the device' reads DAPL_IB_SL= -1
check 'zero' reads DAPL_ACK_RETRY=0 0
check 'hexadecimal' reads DAPL_DBG_LEVEL=0xffffffff 4294967295
check 'blanks, and the CR of a DOS script' reads $'DAPL_ACK_TIMER= 20\r' 20
check 'too high' reads DAPL_RNR_RETRY=10 7 'is outside 0 to 7; using 7'
check 'too low' reads DAPL_PEER_TIMEOUT_MS=-5 100 'is outside 100 to'
check 'beyond 64 bits' reads DAPL_IB_MTU=99999999999999999999999 4096 'is outside'
check 'a word' reads DAPL_MAX_INLINE=lots 64 'is not a number'
check 'a number and a unit' reads DAPL_TCP_HOLD_MAX=1G 67108864 'is not a number'
check 'a bad logging mask' reads DAPL_DBG_TYPE=all 3 'is not a number'
check 'a bad logging destination' reads DAPL_DBG_DEST=7 3 'is outside'

export DAT_OVERRIDE=$scratch/dat.conf
line absent libdapltcp.so.2 'nosuch0 0' >"$DAT_OVERRIDE"
# logs PATTERN NAME SETTING...
logs() { gives 1 '' "$1" env "${@:3}" plugin-host libdat2.so 2.0 "$2"; }
check 'the registry warns by default' logs "$(one_line 'typo: no such adapter')" typo DAPL_DBG_TYPE=0
check 'DAT_DBG_TYPE silences the registry' logs '' typo DAT_DBG_TYPE=0
check 'DAT_DBG_DEST does too' logs '' typo DAT_DBG_DEST=0
check 'DAT_DBG_TYPE leaves providers alone' logs '' absent DAT_DBG_TYPE=7 DAPL_DBG_TYPE=1
check 'DAPL_DBG_TYPE shows an absent adapter' logs "$(one_line nosuch0)" absent DAPL_DBG_TYPE=4
check 'DAPL_DBG_LEVEL adds to it' logs "$(one_line nosuch0)" absent DAPL_DBG_TYPE=0 DAPL_DBG_LEVEL=4
check 'one warning, though the registry and the provider both have the table' \
  gives 0 tcp-lo "$(one_line DAPL_DBG_TYPE=x)" env DAPL_DBG_TYPE=x plugin-host libdat2.so 2.0 absent tcp-lo
check 'a release build traces a connection' \
  gives 0 '' '*redapl: *127.0.0.1*' env DAPL_DBG_TYPE=8 pair threads tcp-lo libpeer2.so libpeer2.so

why=$(one_line 'absent: this host has no interface or device nosuch0; load')
check 'a program that asks for one absent adapter is told at its exit' gives 0 '' "mark?$why" ask-for absent --mark
check 'or when it asks again, and only once' gives 0 '' "$why?mark" ask-for absent absent --mark absent
check 'and not by its child too' gives 0 '' "mark?$why" ask-for absent --fork --mark
for name in ofa-v2-nosuch0 ofa-v2-cma-roe-nosuch0 tcp-nosuch0; do
  check "it is told of $name" gives 0 '' "$(one_line "$name: this host has no interface or device nosuch0")" ask-for $name
done
check 'and through DAT 1.2' gives 1 '' "$why" plugin-host libdat.so 1.2 absent
DAT_DBG_TYPE=7 check 'a probe is not said again' gives 0 '' "$(one_line tcp-nosuch0)" ask-for tcp-nosuch0
check 'one that has listed the adapters is not told' gives 0 '' '' ask-for --list absent absent
check 'nor one that tries several' gives 0 '' '' ask-for absent tcp-nosuch0 absent
check 'nor one that finds another' gives 0 '' '' ask-for absent tcp-lo

check 'dat-info shows the settings in force' gives 0 '*DAPL_RNR_RETRY +( )7 (clamped*' '' \
  env DAPL_RNR_RETRY=10 dat-info --settings
check 'and the one that is a name' gives 0 '*DAPL_SCM_NETDEV +( )ib7*' '' env DAPL_SCM_NETDEV=ib7 dat-info --settings

check 'the path on one host, with no pulling' gives 0 '*path +( )shared memory, two copies*DAPL_TCP_SHM_PULL is 0*' '' \
  env DAPL_TCP_SHM_PULL=0 dat-info tcp-lo
check 'and with no room for a memfd' gives 0 '*path +( )TCP*cannot make a memfd: File too large*' '' \
  prlimit --fsize=65536 dat-info tcp-lo

# shellcheck disable=SC2016 # the backquotes are Markdown
table() {
  dat-info --json tcp-lo | python3 -c '
import json, sys
for name, s in json.load(sys.stdin)["settings"].items():
    default = "unset" if s["default"] is None else s["default"]
    print("| `{}` | {} | {min} to {max} | {unit} | {help} |".format(name, default, **s))'
}
check 'doc/settings.md has the same table' diff <(table) <(grep -E '^\| .DA.* \| [0-9]+ to ' doc/settings.md)
finish

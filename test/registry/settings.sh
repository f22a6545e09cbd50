#!/bin/bash
# How settings are read, what the logging ones do, and that the manual lists them all.
# shellcheck disable=SC2317 # functions are called through `check`
. test/registry/common.sh

# reads NAME=TEXT VALUE [WARNING]
reads() { gives 0 "$2" "${3:+$(one_line "$1 $3")}" env "$1" show-common "${1%%=*}"; }

check 'a default' reads DAPL_ACK_RETRY= 6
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
check 'DAT_DBG_TYPE leaves providers alone' logs '' absent DAT_DBG_TYPE=7
check 'DAPL_DBG_TYPE shows an absent adapter' logs "$(one_line nosuch0)" absent DAPL_DBG_TYPE=4
check 'DAPL_DBG_LEVEL adds to it' logs "$(one_line nosuch0)" absent DAPL_DBG_TYPE=0 DAPL_DBG_LEVEL=4
check 'one warning, though the registry and the provider both have the table' \
  gives 0 tcp-lo "$(one_line DAPL_DBG_TYPE=x)" env DAPL_DBG_TYPE=x plugin-host libdat2.so 2.0 absent tcp-lo
check 'a release build traces a connection' \
  gives 0 '' '*redapl: *127.0.0.1*' env DAPL_DBG_TYPE=8 pair threads tcp-lo libpeer2.so libpeer2.so

check 'dat-info shows the settings in force' gives 0 '*DAPL_RNR_RETRY +( )7 (clamped*' '' \
  env DAPL_RNR_RETRY=10 dat-info --settings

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

#!/bin/bash
# Names that hold any bytes, in logs, tables and JSON; and a dat.conf that can be read only once.
# shellcheck disable=SC2317 # functions are called through `check`
. test/registry/common.sh

nasty=$'a\e[2J\a\x7f\xc2\x9b\xe9caf\xc3\xa9'
shown='a\x1b[2J\x07\x7f\xc2\x9b\xe9café'
export DAT_OVERRIDE=$scratch/$nasty.conf
{
  line "$nasty" libdapltcp.so.2 lo
  line absent libdapltcp.so.2 "$nasty"
  line vendor "/$nasty.so" x
  echo bad line
} >"$DAT_OVERRIDE"

# escapes COMMAND...: it shows the name, and no control character but line ends.
escapes() {
  "$@" >"$scratch/out" 2>&1
  cat -v "$scratch/out"
  grep -qF -- "$shown" "$scratch/out" && ! LC_ALL=C grep -qP '[\x00-\x1f\x7f\x9b\xe9]' "$scratch/out"
}
check "the registry's log" escapes plugin-host libdat2.so 2.0 "no$nasty" vendor
DAT_DBG_TYPE=0 DAPL_DBG_TYPE=4 check "a provider's log" escapes plugin-host libdat2.so 2.0 absent
DAPL_MAX_INLINE=$nasty check 'a setting' escapes show-common DAPL_MAX_INLINE
check "dat-info's table" escapes dat-info --all
check "dat-info's details" escapes dat-info "$nasty" absent vendor
check 'dat-info --conf-tcp' escapes dat-info --conf-tcp "$nasty"
DAT_DBG_TYPE=0 check "dat-perf's table" escapes dat-perf -n 1 -a "$nasty" connect
DAT_DBG_TYPE=0 check "dat-perf's errors" escapes dat-perf -n 1 -a "no$nasty" connect
DAT_OVERRIDE='' check 'a name cannot add a line to the log' \
  gives 1 '' "$(one_line 'x\\x0aredapl')" plugin-host libdat2.so 2.0 $'x\nredapl: y'

# json PYTHON-EXPRESSION COMMAND...: the expression is true of the document, d.
json() {
  "${@:2}" | python3 -c '
import json, sys
text = sys.stdin.buffer.read().decode()
d = json.loads(text)
assert text.replace("\n", "").isprintable() and eval(sys.argv[1]), text' "$1"
}
for case in 'caf\xe9:caf\ufffd' '\xe2\x82:\ufffd\ufffd' '\xc0\xaf:\ufffd\ufffd' '\xed\xa0\x80:\ufffd\ufffd\ufffd' \
  '\xf4\x90\x80\x80:\ufffd\ufffd\ufffd\ufffd' '\xe2\x82\xac\xf0\x9f\x98\x80:\u20ac\U0001f600' '\x7f\xc2\x9b\x22\x5c:\x7f\x9b\x22\x5c'; do
  check "dat-info --json ${case%:*}" \
    json "[(a['name'], a['status']) for a in d['adapters']] == [('${case#*:}', 'no-entry'), ('tcp-lo', 'ok')]" \
    dat-info --json "$(printf %b "${case%:*}")" tcp-lo
done
check 'dat-perf --json' json "d['adapter'] == 'a\x1b[2J\x07\x7f\x9b\ufffdcaf\xe9'" dat-perf -j -n 1 -a "$nasty" connect

piped() { line piped libdapltcp.so.2 lo | DAT_OVERRIDE=/dev/stdin "$@"; }
check 'dat-info reads a pipe' gives 0 'dat.conf: /dev/stdin*piped +( )ok*' '' piped dat-info
check 'dat-perf reads a pipe' gives 0 'Adapter piped *' '' piped dat-perf -n 1 -a piped connect
finish

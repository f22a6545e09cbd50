#!/bin/bash
# dat.conf as people save it, with bad lines, and as a file that is missing or no dat.conf at all.
# shellcheck disable=SC2317 # functions are called through `check`
. test/registry/common.sh

forms=test/registry/conf/forms
export DAT_OVERRIDE=$scratch/dat.conf

# reads_the_same FILTER...: after FILTER, the sample gives the same entries and no diagnostic.
reads_the_same() { "$@" <"$forms.conf" >"$DAT_OVERRIDE" && show-conf fields 2>&1 | diff "$forms.expect" -; }
utf16() { printf %b "$2" && iconv -f UTF-8 -t "$1"; }

check 'every form of entry' reads_the_same cat
check 'CRLF' reads_the_same sed 's/$/\r/'
check 'CR alone' reads_the_same tr '\n' '\r'
check 'no final newline' reads_the_same head -c -1
check 'byte-order marks' reads_the_same sed '1,2s/^/\xef\xbb\xbf/'
check 'UTF-16, little-endian' reads_the_same utf16 UTF-16LE '\xff\xfe'
check 'UTF-16, big-endian' reads_the_same utf16 UTF-16BE '\xfe\xff'
check 'tabs' reads_the_same sed -E 's/ (u[12]|default|dapl\.)/\t\1/g; s/$/\t/'
check 'no-break spaces' reads_the_same sed -E 's/ (u[12]|default)/\xc2\xa0\1/g'
check 'upper-case keywords' reads_the_same sed -E 's/\b([uk][12]\.|(non)?(threadsafe|default)\b)/\U&/g'

# skipped CAUSE LINE: between two good lines, LINE alone is lost, and its number and CAUSE are given.
skipped() {
  { line before x p; printf '%b\r\n' "$2"; line after x p; } >"$DAT_OVERRIDE"
  gives 0 $'list before 2.0 nonthreadsafe\nlist after 2.0 nonthreadsafe' \
    "$(one_line "$DAT_OVERRIDE:2: $1: ")" show-conf
}
name255=$(printf 'n%.0s' {1..255})
while read -r cause text; do
  check "$cause: ${text:0:44}" skipped "$cause" "$text"
done <<END
bad-api-version a 2.0 threadsafe default x v p
bad-api-version a u2 threadsafe default x v p
bad-api-version a u2.0.1 threadsafe default x v p
bad-api-version a u99999999999.0 threadsafe default x v p
bad-thread-safety a u2.0 non-threadsafe default x v p
bad-default a u2.0 threadsafe yes x v p
too-few-fields a u2.0 threadsafe default x v
too-many-fields a u2.0 threadsafe default x v ib0 0 ""
unclosed-quote a u2.0 threadsafe default x v "ib0 0
curly-quote a u2.0 threadsafe default x v “ib0 0”
name-too-long ${name255}n u2.0 threadsafe default x v p
empty-name "" u2.0 threadsafe default x v p
empty-library a u2.0 threadsafe default "" v p
not-text a\\0 u2.0 threadsafe default x v p
END
line "$name255" x p >"$DAT_OVERRIDE"
check 'the longest name' gives 0 "list $name255 2.0 nonthreadsafe" '' show-conf

# refused CAUSE FILE: nothing is listed, and no other file stands in.
refused() { DAT_OVERRIDE=$2 gives 0 '' "$(one_line "$2: $1")" timeout 20 show-conf; }
: >"$scratch/empty"
mkfifo "$scratch/fifo"
{ line first x p; yes '#' | head -c 262144; } >"$scratch/large"
check 'an empty file' refused no-entries "$scratch/empty"
check 'a FIFO with no writer' refused no-entries "$scratch/fifo"
check 'a missing file' refused 'unreadable: No such file' "$scratch/missing"
check 'a folder' refused 'unreadable: Is a directory' "$scratch"
check 'a file past the limit' refused too-large "$scratch/large"
check 'an endless file' refused too-large /dev/zero
head -c 262144 "$scratch/large" >"$DAT_OVERRIDE"
check 'a file at the limit' gives 0 'list first *' '' show-conf
seq 100 >"$DAT_OVERRIDE"
check 'diagnostics are bounded' gives 0 '' '*:20: too-few-fields*: 80 more bad lines' show-conf
check 'built-in names open whatever the file' gives 0 tcp-lo '*' plugin-host libdat2.so 2.0 tcp-lo

for parameter in lo 'lo 0' '127.0.0.1 0' 127.0.0.1 'localhost 0'; do
  line mine libdapltcp.so.2 "$parameter" >"$DAT_OVERRIDE"
  check "the parameter \"$parameter\"" gives 0 '*address +( )127.0.0.1*' '' dat-info mine
done

{ line old libdapltcp.so.2 lo 1.2; line new /nonexistent/libdapltcp.so.2 lo; } >"$DAT_OVERRIDE"
for name in old new; do
  check "a 1.2 program opens the $name line" gives 0 $name '' plugin-host libdat.so 1.2 $name
  check "a 2.0 program opens the $name line" gives 0 $name '' plugin-host libdat2.so 2.0 $name
done
ofa=$(dirname /usr/lib/*/libdaploscm.so.2)
if [[ -d $ofa && ! ${SANITIZER:-} ]]; then
  check "OFA's registry reads every line of the stock file" diff <(grep -o '^[^# ]\+' "$stock") \
    <(LD_LIBRARY_PATH=$ofa DAT_OVERRIDE=$stock show-conf 2>&1 | cut -d' ' -f2)
elif [[ ! -d $ofa ]]; then
  skip "OFA's registry" 'needs libdapl2'
fi
line foreign libvendor.so.1 p 1.2 >"$DAT_OVERRIDE"
check 'a version that cannot be served is named with ours' \
  gives 1 '' "$(one_line 'DAT 1.2*DAT 2.0')" plugin-host libdat2.so 2.0 foreign
finish

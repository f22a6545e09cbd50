#!/bin/bash
# Finding interfaces and devices, and saying why not. Runs in its own network and mount namespaces,
# where it makes interfaces and writes the sysfs of devices that no test machine has.
# shellcheck disable=SC2317 # functions are called through `check`
. test/registry/common.sh

ip link add unaddressed0 type veth peer name down0
mount -t tmpfs none /sys/class
devices=/sys/class/infiniband

# interface NAME [ADDRESS...]
interface() {
  local address
  ip link add "$1" type veth peer name "peer-$1"
  ip link set "$1" up
  for address in "${@:2}"; do ip address add "$address" dev "$1" 2>/dev/null; done
  mkdir -p "/sys/class/net/$1"
}
# put FILE TEXT
put() { mkdir -p "${1%/*}" && echo "$2" >"$1"; }
# port DEVICE NUMBER LINK-LAYER [STATE]
port() {
  put "$devices/$1/ports/$2/state" "${4:-4: ACTIVE}"
  put "$devices/$1/ports/$2/link_layer" "$3"
}
# finds KIND PARAMETER ADDRESS
finds() { check "$1 \"$2\" is $3" gives 0 "$3" '' show-common "$1" "$2"; }
# refuses KIND PARAMETER CAUSE: said once, with a remedy.
refuses() { check "$1 \"$2\": $3" gives 1 '' "$(one_line "adapter: $3*; ")" show-common "$1" "$2"; }

ip link set unaddressed0 up
ip address add 192.0.2.99/32 dev down0
interface plain0 2001:db8::9/64 192.0.2.9/32
ip address add 192.0.2.10/32 dev plain0 label plain0:a
interface six0 fe80::6/64 2001:db8::6/64
interface local0 fe80::7/64

finds any 'plain0 0' 192.0.2.9
finds any 'plain0 0 ipv6' 2001:db8::9
finds any 'plain0:a 1' 192.0.2.10
finds any '2001:db8::9 0' 2001:db8::9
finds any '192.0.2.10' 192.0.2.10
finds any '127.0.0.2 0' 127.0.0.2
finds any six0 2001:db8::6
finds any 'local0 IPv6' fe80::7
refuses any 'six0 0 ipv4' 'interface six0 has no IP address of that family'
refuses any 'local0 0' 'interface local0 has no IP address'
refuses any 'unaddressed0 0' 'interface unaddressed0 has no IP address'
refuses any 'down0 0' 'interface down0 is down'
refuses any '192.0.2.99 0' 'interface down0 is down'
refuses any ' ' 'cannot read the parameter'
refuses any 'plain0 fast' 'cannot read the parameter'
refuses rdma 'plain0 0' 'plain0 is not an RDMA interface'
for absent in 'ib7 0' 'mlx4_0 1' '192.0.2.200 0' '0.0.0.0 0'; do
  check "\"$absent\" is absent, quietly" gives 1 '' '' show-common rdma "$absent"
done
check 'with no file and no device, nothing is listed' lists none
check 'nor with the stock file' lists "$stock"
check 'a list that lacks descriptors fails, and names the limit' \
  gives 1 '' "$(one_line RLIMIT_NOFILE)" without_dat_conf show-conf starved
dat-info --conf >"$scratch/written"
check 'nor with what dat-info --conf writes' lists "$scratch/written"
check 'tcp-lo opens by name' gives 0 tcp-lo '' without_dat_conf plugin-host libdat2.so 2.0 tcp-lo
check 'dat-perf needs no file' gives 0 'Adapter tcp-lo *' '' without_dat_conf dat-perf -n 1 connect
advice='*tcp-lo +( )ok*by name only*finds none*tcp-INTERFACE*'
check 'dat-info tells a newcomer what to name' gives 0 "$advice" '' without_dat_conf dat-info
DAT_OVERRIDE=$stock check 'also with the stock file' gives 0 "$advice" '' dat-info

# Soft-RoCE that no other host can reach.
port rxe0 1 Ethernet
put $devices/rxe0/parent lo
port rxe1 1 Ethernet
put $devices/rxe1/parent inward0
interface inward0 127.1.0.1/32
finds rdma 'rxe0 1' 127.0.0.1
finds rdma 'rxe1 1' 127.1.0.1
check 'an RDMA port on loopback is not listed' lists none
check 'nor is it written by dat-info --conf' cmp "$scratch/written" <(dat-info --conf)
check 'nor is it OpenIB-cma' gives 1 '*no-device*' '' without_dat_conf dat-info OpenIB-cma
{ cat "$stock"; line near libdaplofa.so.2 'lo 0'; line tcp-lo libdapltcp.so.2 'lo 0'; } >"$scratch/edited"
check 'but a dat.conf can name loopback' lists "$scratch/edited" near tcp-lo
ip address add 192.0.2.12/32 dev inward0
finds rdma 'inward0 0' 192.0.2.12
check 'a port that also has an ordinary address is listed' lists none ofa-v2-inward0
rm -r ${devices:?}/rxe[01]

# InfiniBand: three ports on one bus device, and a bond of an active and a dead one.
for n in 0 1 2; do
  put $devices/mlx4_0/device/net/ib$n/ifindex $n
  put /sys/class/net/ib$n/dev_port $n
done
port mlx4_0 1 InfiniBand
port mlx4_0 2 InfiniBand '2: INIT'
port mlx4_0 3 InfiniBand
interface ib0 192.0.2.1/32
interface ib1 192.0.2.2/32
interface ib2
interface bond0 192.0.2.3/32
touch /sys/class/net/bond0/lower_ib{1,2}
# InfiniBand without IPoIB.
port hfi1_0 1 InfiniBand
# RoCE, with a hole in its GID table, and a VLAN on top.
port mlx5_0 1 Ethernet
put $devices/mlx5_0/ports/1/gid_attrs/ndevs/3 roce0
interface roce0
interface roce0.5 192.0.2.4/32
touch /sys/class/net/roce0.5/lower_roce0
# iWARP, known only by its MAC address.
port siw0 1 Ethernet
put $devices/siw0/ports/1/gids/0 0200:00aa:bbcc:0000:0000:0000:0000:0000
interface iw0 192.0.2.5/32
put /sys/class/net/iw0/address 02:00:00:aa:bb:cc
ip address add 192.0.2.6/32 dev iw0 label iw0:a

finds rdma 'ib0 0' 192.0.2.1
finds rdma 'mlx4_0 1' 192.0.2.1
finds rdma 'mlx4_0 0' 192.0.2.1
finds rdma 'mlx4_0 3' 192.0.2.3
finds rdma 'bond0 0' 192.0.2.3
finds rdma 'mlx5_0 1' 192.0.2.4
finds rdma 'roce0.5 0' 192.0.2.4
finds rdma 'siw0 1' 192.0.2.5
finds rdma 'iw0:a 0' 192.0.2.6
refuses rdma 'ib1 0' 'port 2 of mlx4_0 is down'
refuses rdma 'mlx4_0 2' 'port 2 of mlx4_0 is down'
refuses rdma 'hfi1_0 1' 'port 1 of hfi1_0 has no interface with an IP address'
refuses rdma 'plain0 0' 'plain0 is not an RDMA interface'
refuses rdma 'lo 0' 'lo is not an RDMA interface'
working=(ofa-v2-{ib0,bond0,roce0.5,iw0})
check 'with no file, the list is the working RDMA interfaces' \
  gives 0 "$(printf 'list %s 2.0 threadsafe\n' "${working[@]}")" '' without_dat_conf show-conf
check 'dat-info --conf' gives 0 "#*$(line ofa-v2-ib0 libdaplofa.so.2 'ib0 0')*" '' dat-info --conf
dat-info --conf >"$scratch/written"
check 'and its file lists each once' lists "$scratch/written" "${working[@]}"

check 'the stock file lists the same' lists "$stock" "${working[@]}"
# edited NAME COMMAND -- ADAPTER...: the file that COMMAND prints lists those.
edited() {
  local command=()
  while [[ $1 != -- ]]; do command+=("$1") && shift; done
  "${command[@]:1}" >"$scratch/edited"
  check "the stock file, ${command[0]}" lists "$scratch/edited" "${@:2}"
}
# and NAME LIBRARY PARAMETER
and() { cat "$stock" && line "$@"; }
edited 'as Windows saves it' sed '1s/^/\xef\xbb\xbf/; s/ \(u2\|default\|stock\)/\t\1/g; s/$/\r/' "$stock" -- "${working[@]}"
edited 'made threadsafe' sed s/nonthreadsafe/threadsafe/ "$stock" -- "${working[@]}"
edited "with ib0's address" as_azure_does 192.0.2.1 -- "${working[@]}"
edited "with another port's address" as_azure_does 192.0.2.6 -- ofa-v2-{ib0,cma-roe-ib0,bond0,roce0.5}
edited 'with a line for a device' and mine libdaploucm.so.2 'mlx5_0 1' -- mine ofa-v2-{ib0,bond0,iw0}
edited 'with a tcp line' and mine libdapltcp.so.2 ib0 -- mine "${working[@]}"
edited 'with ib0 nondefault' sed '/^ofa-v2-ib0 /s/ default/ nondefault/' "$stock" -- "${working[@]:1}"
edited 'with a line moved to the top' cat <(grep '^ofa-v2-mlx4_0-1u ' "$stock") "$stock" -- \
  ofa-v2-mlx4_0-1u "${working[@]:1}"
# shellcheck disable=SC2046 # one name a word
edited 'without its mark' grep -v '^# redapl' "$stock" -- $(grep -o '^[^# ]\+' "$stock")
and ofa-v2-ib0 libdapltcp.so.2 lo >"$scratch/edited"
DAT_OVERRIDE=$scratch/edited check 'a line that is added beats the stock one of its name' verdict ok ofa-v2-ib0
DAT_OVERRIDE=$stock check 'a stock name that is not built in has its meaning' verdict port-down ofa-v2-scm-roe-mlx4_0-2
as_azure_does 192.0.2.1 >"$scratch/edited"
DAT_OVERRIDE=$scratch/edited check 'an edited file lacks descriptors as no file does' \
  gives 1 '*' "$(one_line RLIMIT_NOFILE)" show-conf starved

export DAT_OVERRIDE=$scratch/dat.conf
{
  line absent libdaploucm.so.2 'mlx9_0 1'
  line dead libdaploscm.so.2 'mlx4_0 2'
  line unaddressed libdapltcp.so.2 'unaddressed0 0'
  line ethernet libdaplofa.so.2 'plain0 0'
  line garbled libdaplofa.so.2 ''
  line vendor /nonexistent/libvendor.so.2 x
  line refusing libmock.so refuse
  line spare libdapltcp.so.2 lo | sed 's/ default/ nondefault/'
  line $'caf\xc3\xa9\xff\\"' libdapltcp.so.2 lo
  line live libdapltcp.so.2 plain0
} >"$DAT_OVERRIDE"
for case in ok:live ok:tcp-lo ok:tcp-six0 no-entry:typo no-entry:spare no-library:vendor no-device:absent \
  no-device:ofa-v2-ib9 port-down:dead port-down:ofa-v2-mlx4_0-2u port-down:ofa-v2-ib1 port-down:tcp-down0 \
  no-address:unaddressed no-address:ofa-v2-hfi1_0-1s not-rdma:ethernet not-rdma:ofa-v2-cma-roe-plain0 \
  bad-parameter:garbled open-failed:refusing; do
  check "dat-info says $case" verdict "${case%%:*}" "${case#*:}"
done
DAT_OVERRIDE=/nonexistent check 'dat-info says no-file for DAT_OVERRIDE' verdict no-file live
check 'dat-info says no-file' gives 1 '*no-file*' '' without_dat_conf env -u DAT_OVERRIDE dat-info live
check 'a device that fails to open is not blamed on the memlock limit' verdict open-failed ofa-v2-ib0
check 'dat-info fails if any named adapter does' gives 1 '*' '' dat-info live dead
check 'dat-info surveys the file' gives 0 '*dead +( )port-down*live +( )ok +( )192.0.2.9*[(]1 with a device*' '*' dat-info
check 'and leaves unlisted tcp adapters shut' gives 0 '!(*tcp-+([! ]) +( )ok*)' '*' dat-info --all
check 'but shows those that reach other hosts' \
  gives 0 '*reach other hosts*tcp-plain0 +( )192.0.2.9?  tcp-six0 +( )2001:db8::6*' '*' dat-info
# from_json PYTHON-EXPRESSION ARGUMENT...: prints the items that it makes of dat-info's document, d.
from_json() { dat-info --json "${@:2}" | python3 -c 'import json, sys; d = json.load(sys.stdin); print(*eval(sys.argv[1]))' "$1"; }
check 'and none that is down, unaddressed or loopback' gives 0 "$(echo tcp-{plain0,six0,inward0,ib0,ib1,bond0,roce0.5,iw0})" '*' \
  from_json '(a["name"] for a in d["tcp_adapters"])'
check 'dat-info --json' gives 0 \
  'no-device port-down no-address not-rdma bad-parameter no-library open-failed ok ok' '*' \
  from_json '(a["status"] for a in d["adapters"][:9])'
check "dat-info marks what comes after Open MPI's eighth" \
  gives 0 '*live +( )ok*Open MPI sees only the first eight*' '*' dat-info
check 'and what it cannot see' gives 0 '*open_mpi +( )unlisted*advice*line in dat.conf*' '' dat-info tcp-lo
{
  line six libdapltcp.so.2 six0
  for n in 2 3 4 5 6 7 8 9; do line "number$n" libdapltcp.so.2 lo; done
} >"$DAT_OVERRIDE"
check 'also in JSON' gives 0 'not-ipv4 seen after-eighth unlisted' '' \
  from_json '(a["open_mpi"] for a in d["adapters"])' six number8 number9 tcp-lo
# shellcheck disable=SC2016
check 'by the file that DAT 1.2 programs read' gives 0 '*unlisted*compat-dapl*number9*open_mpi +( )seen*' '' \
  without_dat_conf env -u DAT_OVERRIDE sh -ec 'mkdir -p /etc/rdma/compat-dapl; cp "$0" /etc/dat.conf
    tail -n 1 "$0" >/etc/rdma/compat-dapl/dat.conf; dat-info number8 number9' "$DAT_OVERRIDE"
check 'dat-info refuses an unknown option' gives 2 '' '*usage*' dat-info --fast
check 'dat-info refuses two actions' gives 2 '' 'usage*' dat-info --conf --settings
check 'dat-info --conf-tcp refuses an absent interface' gives 1 '' '*nosuch0' dat-info --conf-tcp nosuch0
dat-info --conf-tcp plain0 >"$DAT_OVERRIDE"
check 'dat-info --conf-tcp gives one line' lists "$DAT_OVERRIDE" ofa-v2-ib0
check 'which works' gives 0 '*192.0.2.9*' '' dat-info ofa-v2-ib0
check 'and for DAT 1.2' gives 0 ofa-v2-ib0 '' plugin-host libdat.so 1.2 ofa-v2-ib0
dat-info --aliases --conf-tcp plain0 >"$DAT_OVERRIDE"
check 'with --aliases it gives the usual names' lists "$DAT_OVERRIDE" ofa-v2-{ib0,mlx{4,5}_0-1{,u},iwarp} OpenIB-cma
check 'which work too' gives 0 '*192.0.2.9*' '' dat-info ofa-v2-iwarp OpenIB-cma
check 'dat-info refuses --aliases alone' gives 2 '' 'usage*' dat-info --aliases
interface 'q"0' 192.0.2.11/32
dat-info --conf-tcp $'q"0\r' >"$DAT_OVERRIDE"
check 'also for a name with a quote and a line end' gives 0 '*192.0.2.11*' '' dat-info ofa-v2-ib0

{
  for n in 3 4 5; do line ofa-v2-ib$n libdaplofa.so.2 "ib$n 0"; done
  line ofa-v2-mlx4_1-1u libdaploucm.so.2 'mlx4_1 1'
  line OpenIB-cma libdaplcma.so.1 'ib9 0' 1.2
  line live libdapltcp.so.2 lo
} >"$DAT_OVERRIDE"
mapfile -t names < <(cut -d' ' -f1 "$DAT_OVERRIDE")
check 'five dead entries fail quietly, and the sixth opens' \
  gives 0 live '' plugin-host libdat2.so 2.0 "${names[@]}"

# ipoib NAME INDEX LINK P_KEY [ADDRESS]: the files that every IPoIB interface has, however it was made.
ipoib() {
  interface "$1" "${@:5}"
  put "/sys/class/net/$1/ifindex" "$2"
  put "/sys/class/net/$1/iflink" "$3"
  put "/sys/class/net/$1/broadcast" "00:ff:ff:ff:ff:12:40:1b:$4:00:00:00:00:00:00:ff:ff:ff:ff"
}
for n in 1 2; do
  port qib0 $n InfiniBand
  put $devices/qib0/device/net/ibq$n/ifindex ${n}0
  put /sys/class/net/ibq$n/dev_port $((n - 1))
  ipoib ibq$n ${n}0 ${n}0 ff:ff
done
ipoib ibq2.8002 21 20 80:02 192.0.2.22/32
finds rdma 'qib0 2' 192.0.2.22
refuses rdma 'qib0 1' 'port 1 of qib0 has no interface with an IP address'
ipoib storage 22 20 80:0a 192.0.2.23/32
ip address add 192.0.2.20/32 dev ibq2
finds rdma 'qib0 2' 192.0.2.20
dat-info --conf >"$scratch/written"
check 'dat-info --conf gives a port with three interfaces one line' lists "$scratch/written" "${working[@]}" ofa-v2-ibq2
dat-info --conf --aliases >"$scratch/written"
check 'and three with --aliases' lists "$scratch/written" "${working[@]}" ofa-v2-{ibq2,ibq2.8002,storage}
for case in 0x8002:22 0x000a:23 0xffff:20; do
  DAPL_IB_PKEY=${case%:*} finds rdma 'qib0 2' "192.0.2.${case#*:}"
done
DAPL_IB_PKEY=0x8003 refuses rdma 'qib0 2' 'port 2 of qib0 has no interface with an IP address in partition 0x8003'
DAPL_IB_PKEY=0x8003 finds rdma 'ibq2.8002 0' 192.0.2.22
DAPL_IB_PKEY=0x8003 finds rdma 'mlx5_0 1' 192.0.2.4
# An active-backup bond of two children.
ipoib ibq1.8004 11 10 80:04
ipoib ibq2.8004 23 20 80:04
interface bond1 192.0.2.24/32
touch /sys/class/net/bond1/lower_ibq{1,2}.8004
put /sys/class/net/ibq1.8004/bonding_slave/state backup
put /sys/class/net/ibq2.8004/bonding_slave/state active
DAPL_IB_PKEY=0x8004 finds rdma 'qib0 2' 192.0.2.24
refuses rdma 'qib0 1' "port 1 of qib0 is a bond's spare"
finds rdma 'bond1 0' 192.0.2.24

port odd0 1 Ethernet
check 'a port whose interface is unknown leaves the choice to rdma_cm' gives 0 192.0.2.9 '' show-common rdma plain0
finish

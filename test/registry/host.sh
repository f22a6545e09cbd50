#!/bin/bash
# Finding interfaces and devices, and saying why not. Runs in its own network and mount namespaces,
# where it makes interfaces and writes the sysfs of devices that no test machine has.
# shellcheck disable=SC2317 # functions are called through `check`
. test/registry/common.sh

ip link set lo up
if ! ip link add unaddressed0 type veth peer name down0; then
  skip interfaces 'cannot make veth interfaces'
  finish
fi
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
check 'with no file and no device, the list is tcp-lo' \
  gives 0 'list tcp-lo 2.0 threadsafe' '' without_dat_conf show-conf
check 'a list that lacks descriptors fails, and names the limit' \
  gives 1 'list tcp-lo*' "$(one_line RLIMIT_NOFILE)" without_dat_conf show-conf starved
check 'dat-info --conf for such a host' gives 0 "#*$(line tcp-lo libdapltcp.so.2 'lo 0')" '' dat-info --conf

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
check 'with no file, the list is the working RDMA interfaces, then tcp-lo' \
  gives 0 "$(printf 'list %s 2.0 threadsafe\n' ofa-v2-{ib0,bond0,roce0.5,iw0} tcp-lo)" '' \
  without_dat_conf show-conf
check 'dat-info --conf' gives 0 \
  "#*$(line ofa-v2-ib0 libdaplofa.so.2 'ib0 0')*$(line OpenIB-cma libdaplcma.so.1 'ib0 0' 1.2)" '' dat-info --conf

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
check 'and leaves unlisted tcp adapters shut' gives 0 '!(*tcp-*)' '*' dat-info --all
statuses() {
  dat-info --json | python3 -c '
import json, sys
print(*(a["status"] for a in json.load(sys.stdin)["adapters"][:9]))'
}
check 'dat-info --json' gives 0 \
  'no-device port-down no-address not-rdma bad-parameter no-library open-failed ok ok' '*' statuses
check 'dat-info refuses an unknown option' gives 2 '' '*usage*' dat-info --fast
check 'dat-info refuses two actions' gives 2 '' 'usage*' dat-info --conf --settings
check 'dat-info --conf-tcp refuses an absent interface' gives 1 '' '*nosuch0' dat-info --conf-tcp nosuch0
dat-info --conf-tcp plain0 >"$DAT_OVERRIDE"
check 'dat-info --conf-tcp gives a file that works' gives 0 '*192.0.2.9*' '' dat-info ofa-v2-ib0 OpenIB-cma

{
  for n in 3 4 5; do line ofa-v2-ib$n libdaplofa.so.2 "ib$n 0"; done
  line ofa-v2-mlx4_1-1u libdaploucm.so.2 'mlx4_1 1'
  line OpenIB-cma libdaplcma.so.1 'ib9 0' 1.2
  line live libdapltcp.so.2 lo
} >"$DAT_OVERRIDE"
mapfile -t names < <(cut -d' ' -f1 "$DAT_OVERRIDE")
check 'five dead entries fail quietly, and the sixth opens' \
  gives 0 live '' plugin-host libdat2.so 2.0 "${names[@]}"

port odd0 1 Ethernet
check 'a port whose interface is unknown leaves the choice to rdma_cm' gives 0 192.0.2.9 '' show-common rdma plain0
finish

#!/bin/bash
# The attributes by which MPIs choose an RDMA adapter, from redapl and from OFA's library. For the guest,
# whose interfaces it changes meanwhile.
# shellcheck disable=SC2317 # functions are called through `check`
. test/registry/common.sh

device=$(ls /sys/class/infiniband)
ofa=$(dirname /usr/lib/*/libdaploscm.so.2)
guid=$(<"/sys/class/infiniband/$device/node_guid")
gid=$(<"/sys/class/infiniband/$device/ports/1/gids/0")

# expected NAME:PROVIDER...
expected() {
  local each pair
  for each; do
    for pair in "adapter_name $device" "provider_name ${each%:*}" DAT_IB_{"PROVIDER_NAME ${each#*:}",\
"DEVICE_NAME $device",'CONNECTIVITY_MODE DIRECT',"NODE_GUID $guid","GID $gid",PORT_{'STATUS ACTIVE','NUMBER 1'}}; do
      echo "${each%:*} $pair"
    done
  done
}

# reports PROGRAM NAME:PROVIDER...: shows the expected lines that are missing.
reports() {
  local adapters=("${@:2}")
  timeout 60 "$1" "${adapters[@]%:*}" >"$scratch/out" && ! expected "${adapters[@]}" | grep -vxFf "$scratch/out"
}

# using FOLDER 'LIBRARY...' COMMAND...: it succeeds on just those libraries of that folder, and libdat2.
using() {
  local libraries
  read -ra libraries <<<"libdat2.so.2 $2"
  rm -f "$scratch"/trace.*
  LD_LIBRARY_PATH=$1:$programs LD_DEBUG=files LD_DEBUG_OUTPUT=$scratch/trace "${@:3}" &&
    loaded_exactly "$scratch/trace" "${libraries[@]/#/$1/}"
}

# on_infiniband COMMAND...
on_infiniband() {
  IB_MODEL_PKEY=0xffff IB_MODEL_SL=0 LD_PRELOAD=$build/test/fault/infiniband/libinfiniband-model.so "$@"
}

# shows PROGRAM NAME:PROVIDER ADDRESS: the last is a pattern for all its bytes.
shows() {
  reports "$1" "$2" && grep -E ' (address|max_private_data_size) ' "$scratch/out" &&
    grep -qxE "${2%:*} address $3" "$scratch/out" && grep -qx "${2%:*} max_private_data_size 68" "$scratch/out"
}

# on_both NAME:PROVIDER LIBRARY ADDRESS
on_both() {
  using "$ofa" "$2" shows show-attributes "$1" "$3" && using "$lib" "$2" shows show-attributes "$1" "$3"
}

# socket_address IPV4-ADDRESS
socket_address() {
  local bytes
  IFS=. read -ra bytes <<<"$1"
  printf '02000000%02x%02x%02x%02x%016x' "${bytes[@]}" 0
}

# scm_gives IPV4-ADDRESS
scm_gives() { on_both by-socket:SCM libdaploscm.so.2 "$(socket_address "$1")"; }

# add_interface NAME ADDRESS
add_interface() {
  ip link add "$1" up type veth peer name "$1p" && ip link set "$1p" up && ip address add "$2/24" dev "$1"
}

# Without its address, rdma0 stands for a port that has no IPoIB.
compare_scm_addresses() {
  check "scm's address is OFA's" scm_gives "$RDMA_VM_ADDRESS"
  add_interface fiber0 203.0.113.1
  add_interface mgmt0 192.0.2.1
  check 'it is that of the first interface' scm_gives "$RDMA_VM_ADDRESS"
  DAPL_SCM_NETDEV=mgmt0 check 'or of DAPL_SCM_NETDEV' scm_gives 192.0.2.1
  DAPL_SCM_NETDEV=fiber0 check 'whatever its name' scm_gives 203.0.113.1
  ip address del "$RDMA_VM_ADDRESS/24" dev rdma0
  check 'an interface with "ib" in its name is passed over' scm_gives 192.0.2.1
  ip link delete mgmt0
  check 'unless there is no other' scm_gives 203.0.113.1
  ip link delete fiber0
  ip address add "$RDMA_VM_ADDRESS/24" dev rdma0
  # The kernel lists the other end of rdma0's veth pair first.
  ip address add 192.0.2.2/24 dev rdma0p
  check "a management interface before the port's own wins" scm_gives 192.0.2.2
  ip address del 192.0.2.2/24 dev rdma0p
}

export DAT_OVERRIDE=$scratch/dat.conf
{
  line by-interface libdaplofa.so.2 'rdma0 0'
  line by-socket libdaploscm.so.2 "$device 1"
  line by-datagram libdaploucm.so.2 "$device 1"
  line by-proxy /usr/lib64/libdaplomcm.so.2 "$device 1"
  line old-cma libdaplcma.so.1 'rdma0 0' 1.2
  line old-scm libdaplscm.so.1 "$device 1" 1.2
  line old-ucm libdaplucm.so.1 "$device 1" 1.2
} >"$DAT_OVERRIDE"
lines=(by-interface:CMA by-socket:SCM by-datagram:UCM by-proxy:MCM old-cma:CMA old-scm:SCM old-ucm:UCM)
built_in=({ofa-v2-rdma0,ofa-v2-cma-roe-rdma0,OpenIB-cma}:CMA "ofa-v2-$device-1"{:SCM,s:SCM,u:UCM,m:MCM})

check 'lines, in DAT 2.0' reports show-attributes "${lines[@]}"
check 'lines, in DAT 1.2' reports show-attributes-1.2 "${lines[@]}"
check 'built-in names, in DAT 2.0' reports show-attributes "${built_in[@]}"
check 'built-in names, in DAT 1.2' reports show-attributes-1.2 "${built_in[@]}"

# The family, the model's LID, a QP number, the GID and the QP's type.
process_address="0a002a0100[0-9a-f]{6}${gid//:/}00000004"
if [[ $device == rxe* ]]; then
  old_scm=(using "$lib" 'libdat.so.1 libdaploscm.so.2')
  old_ucm=(on_infiniband using "$lib" 'libdat.so.1 libdaploucm.so.2')
  check "scm's address, in DAT 1.2" "${old_scm[@]}" shows show-attributes-1.2 old-scm:SCM \
    "$(socket_address "$RDMA_VM_ADDRESS")"
  check "ucm's address, in DAT 1.2" "${old_ucm[@]}" shows show-attributes-1.2 old-ucm:UCM "$process_address"
  check 'DAT 1.2 programs converse on scm' "${old_scm[@]}" pair processes old-scm libpeer1.so libpeer1.so
  # Its client dials its own IA address, which on ucm names a process.
  check 'and on ucm' "${old_ucm[@]}" pair threads old-ucm libpeer1.so libpeer1.so
fi

# Debian has neither OFA's mcm nor its DAT 1.2.
if [[ ! -d $ofa ]]; then
  skip OFA 'needs libdapl2'
  finish
fi
check "OFA's cma gives the same" using "$ofa" libdaplofa.so.2 reports show-attributes by-interface:CMA
if [[ $device == rxe* ]]; then
  check "ucm's address is OFA's" on_infiniband on_both by-datagram:UCM libdaploucm.so.2 "$process_address"
  compare_scm_addresses
else
  exclude 'scm and ucm' 'they do not run on iWARP'
fi
finish

# shellcheck shell=bash
# Builds job.c for an installed MPI, runs it, and judges what it printed.
. test/lib.sh

launcher=() launch_options=() job_options=()
# If set, the folder of the OFA libraries that the odd ranks use.
ofa=''

# find_redapl BUILD-OR-PREFIX: sets stage, its prefix, and lib, the folder of its libraries.
find_redapl() {
  stage=$(realpath -e "$1") || return
  [[ ! -d $stage/stage ]] || stage+=/stage
  for lib in "$stage"/lib{,64,/*-linux-*}; do
    [[ ! -f $lib/libdapltcp.so.2 ]] || return 0
  done
  echo "$1 holds no redapl" >&2
  return 1
}

# prepare MPI-PREFIX: follows find_redapl.
prepare() {
  mpi=$1
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  export LD_LIBRARY_PATH=$lib:$mpi/lib TMPDIR=$scratch
  libraries=("$lib/libdat2.so.2")
  if [[ -x $mpi/bin/ompi_info ]]; then
    flavour=openmpi dat_version=1.2
    libraries+=("$lib/libdat.so.1")
    check openmpi/compile compile -DMETER_DAT1 -ldat
  else
    flavour=mvapich2 dat_version=2.0
    check mvapich2/compile compile -ldat2
  fi
  ((failed == 0)) || finish
}

# compile METER-OPTION...
compile() {
  echo "DAT_$dat_version { global: dat_*; local: *; };" >"$scratch/meter.map"
  "$mpi/bin/mpicc" -std=gnu11 -O2 -o "$scratch/job" test/mpi/job.c &&
    cc -D_GNU_SOURCE -shared -fPIC -I"$stage/include" -L"$lib" -o "$scratch/meter.so" \
      -Wl,--version-script="$scratch/meter.map",--no-as-needed test/mpi/meter.c "$@"
}

# use_adapter ADAPTER PROVIDER PARAMETER: later jobs have this adapter and no other transport.
use_adapter() {
  export DAT_OVERRIDE=$scratch/dat.conf
  echo "$1 u$dat_version nonthreadsafe default $2 dapl.$dat_version \"$3\" \"\"" >"$DAT_OVERRIDE"
  libraries+=("$lib/$2")
  if [[ $flavour == openmpi ]]; then
    export OMPI_MCA_btl=udapl,self OMPI_MCA_mpi_yield_when_idle=1
  else
    export MV2_DAPL_PROVIDER=$1 MPICH_NO_LOCAL=1 MV2_USE_SHARED_MEM=0 MV2_ENABLE_AFFINITY=0
  fi
}

# total LABEL: the sum of the job's "LABEL: N bytes" lines.
total() { awk -v label="$1:" '$1 == label {sum += $2} END {printf "%.0f\n", sum}' "$scratch/output"; }

# job VARIABLE=VALUE...
job() {
  local ours theirs ranks program=("$scratch/job" "${job_options[@]}")
  local traced=(env "LD_PRELOAD=$scratch/meter.so ${LD_PRELOAD:-}" LD_DEBUG=files)
  ours=("${traced[@]}" "LD_DEBUG_OUTPUT=$scratch/trace" "${program[@]}")
  theirs=("${traced[@]}" "LD_DEBUG_OUTPUT=$scratch/ofa-trace" "LD_LIBRARY_PATH=$ofa:$mpi/lib" "${program[@]}")
  ranks=(-n 4 "${ours[@]}")
  [[ ! $ofa ]] || ranks=(-n 1 "${ours[@]}" : -n 1 "${theirs[@]}" : -n 1 "${ours[@]}" : -n 1 "${theirs[@]}")
  "${launcher[@]}" timeout -k 5 "${MPI_TIMEOUT:-120}" env "$@" "$mpi/bin/mpiexec" "${launch_options[@]}" \
    "${ranks[@]}" 2>&1 </dev/null | tee "$scratch/output"
  ((PIPESTATUS[0] == 0 && $(total verified) > 0))
}

# finishes NAME COMMAND...: COMMAND runs a job.
finishes() {
  local began=$SECONDS
  rm -f "$scratch"/{,ofa-}trace.*
  : >"$scratch/output"
  check "$@"
  echo "    $(total verified) bytes verified, $(total posted) posted through DAT, in $((SECONDS - began)) s"
}

carried_by_us() {
  (($(total verified) > 0 && $(total posted) >= $(total verified))) && loaded_exactly "$scratch/trace" "${libraries[@]}"
}

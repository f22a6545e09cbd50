#!/bin/bash
# DAT 1.2 and 2.0 programs converse, and the tests of DAT 1.2 leave out none of its functions.
# shellcheck disable=SC2317 # functions are called through `check`
. test/registry/common.sh

traced() { LD_DEBUG=bindings LD_DEBUG_OUTPUT=$scratch/linker "$@"; }
every_function_is_called() {
  traced test/registry/run "$build" translation && traced test/registry/run "$build" forwarded &&
    calls_every_function "$lib/libdat.so.1" "$scratch/linker" "$programs"
}

traced talk tcp-lo
check v1/every-function-is-called every_function_is_called
finish

# shellcheck shell=bash disable=SC2034 # the scripts that source this use its variables
# The command lines that run and run-guest share. Their first argument is the build.

build=$(realpath "${1:?usage: $0 BUILD}")
interposer=$build/test/fault/libinterposer.so
# The interposer has to come before AddressSanitizer's allocator. That hides the loader's blocks from
# its leak check, which the tests' own replaces.
export ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}
fault_test=(env "LD_PRELOAD=$interposer" "$build/test/fault/fault-test")

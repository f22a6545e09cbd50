#!/bin/bash
# The installed headers, symbols and pkg-config files are those that existing programs expect.
# shellcheck disable=SC2317 # functions are called through `check`
. test/registry/common.sh

headers2=(dat2/udat.h dat2/dat_registry.h dat2/dat_ib_extensions.h)
headers1=(dat/udat.h dat/dat_registry.h)
facts() { test/registry/abi-facts.py "$@"; }

# holds COUNT REFERENCE OURS: the reference has COUNT facts, and we have each of them.
holds() { [[ $(grep -vc '^#' "$2") == "$1" ]] && ! grep -v '^#' "$2" | grep -vxFf "$3"; }

# exports LIBRARY VERSION FACTS: exactly the declared functions, and the one that OFA's providers call.
# What libdat2 has for libdat alone is left out.
exports() {
  diff <({ awk '$1 == "function" {print $2}' "$3"; echo dats_get_ia_handle; } | sed "s/\$/@@$2/" | sort) \
    <(nm -D --defined-only "$lib/$1" | awk '$2 != "A" && $3 !~ /@REDAPL_PRIVATE$/ {print $3}' | sort)
}

if command -v gdb >/dev/null; then
  facts "$stage/include" "${headers2[@]}" >"$scratch/ours2"
  facts "$stage/include" "${headers1[@]}" >"$scratch/ours1"
  if [[ -f /usr/include/dat2/dat.h && ! -f /usr/include/dat2/dat_types.h ]]; then
    facts /usr/include "${headers2[@]}" >"$scratch/theirs2"
    check "2.0 headers agree with OFA's" holds 1528 "$scratch/theirs2" "$scratch/ours2"
  else
    skip "2.0 headers agree with OFA's" 'needs libdapl-dev'
  fi
  if [[ $(getconf LONG_BIT) == 64 ]]; then
    check "1.2 headers agree with OFED's" holds 1021 test/registry/dat-1.2.facts "$scratch/ours1"
  else
    exclude "1.2 headers agree with OFED's" 'the table is for 64-bit hosts'
  fi
  check '2.0 declares 83 functions' test "$(grep -c ^function "$scratch/ours2")" = 83
  check 'libdat2 exports the API and no more' exports libdat2.so.2 DAT_2.0 "$scratch/ours2"
else
  skip 'header facts' 'needs gdb'
fi
check 'libdat exports the API and no more' exports libdat.so.1 DAT_1.2 test/registry/dat-1.2.facts

documented() {
  local call man=$stage/share/man
  for call in $(nm -D --defined-only "$lib/libdat2.so.2" | grep -oP ' \Kdat_\w+'); do
    grep -F "DAT_RETURN $call(" "$man/$(sed 's/^\.so //' "$man/man3/$call.3")" || return
  done
}
check 'each call has a man page' documented

# each_compiles FLAGS...: every header stands alone.
each_compiles() {
  local header
  for header in "$stage"/include/dat*/*.h; do
    echo "#include <${header#"$stage"/include/}>" |
      "$@" -I "$stage/include" -Wall -Wextra -Wundef -Werror -fsyntax-only - || return
  done
}
check 'each header compiles alone as C89' each_compiles cc -xc -std=gnu89
if command -v c++ >/dev/null; then
  check 'each header compiles alone as C++' each_compiles c++ -xc++
else
  skip 'each header compiles alone as C++' 'needs a C++ compiler'
fi
mix() { printf '#include <%s/udat.h>\n' dat2 dat | cc -I "$stage/include" -xc -fsyntax-only -; }
check 'mixing the versions is an error' gives 1 '' '*cannot include both*' mix

# builds PACKAGE FOLDER: a program builds with pkg-config against a copy of the tree, and opens tcp-lo.
builds() {
  local flags
  flags=$(staged_flags "$scratch/moved" "$1") || return
  [[ $flags == *"$scratch/moved"* && $flags != *"$stage"* ]] || return
  # shellcheck disable=SC2086
  cc ${SANITIZER:+-fsanitize=$SANITIZER} -o "$scratch/open" -xc - $flags <<END || return
#include <$1/udat.h>
int main(void)
{
	DAT_HANDLE async_evd = DAT_HANDLE_NULL, ia;

	return dat_ia_open("tcp-lo", 8, &async_evd, &ia) || dat_ia_close(ia, DAT_CLOSE_DEFAULT);
}
END
  LD_LIBRARY_PATH=$scratch/moved/$TEST_LIBDIR "$scratch/open"
}
cp -a "$stage" "$scratch/moved"
check 'a moved tree builds and runs a 2.0 program' builds dat2
check 'a moved tree builds and runs a 1.2 program' builds dat
check 'dat-info finds its libraries by itself' env -u LD_LIBRARY_PATH "$scratch/moved/bin/dat-info" tcp-lo

# As MPIs load it: with RTLD_LOCAL, under any of its names, and with no library path.
for name in libdat2.so:2.0 libdat2.so.2:2.0 libdat.so:1.2 libdat.so.1:1.2; do
  check "dlopen of ${name%:*}" gives 0 tcp-lo '' \
    env -u LD_LIBRARY_PATH plugin-host "$lib/${name%:*}" "${name#*:}" tcp-lo
  check "${name%:*} serves a provider that is not linked with it" gives 0 plain '' \
    env DAT_OVERRIDE=test/registry/conf/mock.conf plugin-host "${name%:*}" "${name#*:}" plain
done
finish

#!/bin/sh
# Stands for each of the bundle's programs. It adds its command line to the file CALLS, and
# fails if that matches FAIL, or hangs if it matches HANG.
call="${0##*/} $*"
echo "$call" >>"$CALLS"
case $call in
'kernelgate doctor') echo "class   $CLASS" ;;
'kernelgate list '*) echo "$CASES" ;;
'kernelgate record '*) echo "$*" >>"$KERNELGATE_BASELINES/recorded" ;;
gemm.test*) echo '    --- SKIP: TestLibraries/gpu (0.00s)' ;;
esac
# shellcheck disable=SC2254 # these are patterns
case $call in
$FAIL) exit 1 ;;
$HANG) exec sleep 60 ;;
esac

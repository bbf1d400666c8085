#!/usr/bin/env bash
# Installs what the whole test suite, the linters and `make peers` need, and prints
# the settings that find it:
#
#     eval "$(ci/install-tools.sh)"
#
# It needs micromamba, and Debian's apt for MPI, likwid-bench, Chromium, zip, ccache and the arm64 compiler and emulator.
set -euo pipefail

tools=${KERNELGATE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/kernelgate/tools}

# conda FOLDER ARGUMENTS... installs once for each list of arguments.
conda() {
  local folder=$tools/$1
  shift
  [[ -f $folder/.packages && $(<"$folder/.packages") == "$*" ]] && return
  echo "installing $*" >&2
  rm -rf "$folder"
  local log
  if ! log=$(micromamba create --yes --prefix "$folder" --override-channels --channel conda-forge "$@" 2>&1); then
    echo "$log" >&2
    return 1
  fi
  echo "$*" >"$folder/.packages"
}

conda nvrtc --no-deps cuda-nvrtc=12.0.76
conda cuda --no-deps cuda-nvcc-tools=13.0.88 cuda-cuobjdump=13.0.85 cuda-nvdisasm=13.0.85 \
  cuda-cudart-dev_linux-64=13.0.96 cuda-driver-dev_linux-64=13.0.96 cuda-crt-dev_linux-64=13.0.88 \
  cuda-cccl_linux-64=13.0.85 cuda-nvrtc-dev=13.0.88 libcublas-dev=13.1.0.3 libcublas=13.1.0.3
conda nvcc --no-deps cuda-nvcc-tools=13.0.88 cuda-nvcc-dev_linux-64=13.0.88 cuda-nvvm-tools=13.0.88 \
  cuda-nvvm-impl=13.0.88 cuda-nvvm-dev_linux-64=13.0.88 cuda-crt-tools=13.0.88 cuda-crt-dev_linux-64=13.0.88 \
  cuda-cudart-dev_linux-64=13.0.96 cuda-cudart_linux-64=13.0.96
conda nvml --no-deps cuda-nvml-dev=13.1.115
conda nccl --no-deps nccl=2.30.7.1
conda lint golangci-lint=2.12.2 clang-format=22.1.6 actionlint=1.7.12 shellcheck=0.11.0
conda peers 'libopenblas=0.3.34=pthreads*' libxsmm=1.17 # 2.0 is built for a newer glibc than Debian 12's

if ! hash aarch64-linux-gnu-gcc qemu-aarch64 mpirun.openmpi mpirun.mpich mpicc.openmpi likwid-bench chromium zip unzip ccache 2>/dev/null; then
  sudo=()
  [[ $EUID == 0 ]] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user openmpi-bin libopenmpi-dev mpich likwid chromium zip unzip ccache >&2
fi

printf 'export KERNELGATE_TOOLS=%q\n' "$tools"
printf 'export KERNELGATE_LIBRARY_PATH=%q\n' "$tools/nvrtc/lib:$tools/peers/lib"
printf 'export PATH=%q\n' "$PATH:$tools/lint/bin"

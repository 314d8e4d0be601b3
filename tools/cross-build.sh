#!/usr/bin/env bash
# Checks that the library cross-compiles for aarch64, where no target program can run.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/setup.sh
need_build_tools
need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross

# The target's ICD loader is needed only to link against, so an empty library stands in for it.
out=$PWD/build/aarch64
mkdir -p "$out/include"
aarch64-linux-gnu-gcc -shared -x c /dev/null -Wl,-soname,libOpenCL.so.1 -o "$out/libOpenCL.so"
ln -sf /usr/include/CL /usr/include/xxhash.h "$out/include"

cmake -S . -B "$out" -G Ninja --log-level=WARNING --toolchain "$PWD/cmake/aarch64.cmake" \
    -DCLPOOL_BUILD_CLI=OFF -DCLPOOL_WERROR=ON -DOpenCL_LIBRARY="$out/libOpenCL.so" \
    -DOpenCL_INCLUDE_DIR="$out/include" -DXXHASH_INCLUDE_DIR="$out/include"
cmake --build "$out"
readelf -h "$out/lib/libclpool.so" | grep 'Machine:.*AArch64'

# A toolchain file for Debian's gcc-aarch64-linux-gnu. The target's libOpenCL.so comes from
# ocl-icd-opencl-dev:arm64, or from -DOpenCL_LIBRARY.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)

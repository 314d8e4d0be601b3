pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# The text of each of these files becomes an array, such as embedded_baselines_cl.
set(arrays "")
foreach(file bench/baselines.cl fpga/testbench.cpp fpga/testbench.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  cmake_path(GET file FILENAME name)
  string(MAKE_C_IDENTIFIER embedded_${name} array)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "const unsigned char ${array}[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT embedded.c CONTENT "${arrays}")

# All but the entry points is an archive, which tests link too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(main|bench/module|bench/eight_lanes)\\.c$")
add_library(command_parts STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)
target_link_libraries(command_parts PUBLIC clpool_reference clpool_static Threads::Threads PkgConfig::JANSSON)

add_executable(clpool_cli main.c)
set_target_properties(clpool_cli PROPERTIES OUTPUT_NAME clpool)
target_link_libraries(clpool_cli PRIVATE command_parts clpool_reference)
install(TARGETS clpool_cli)

# The harness of `clpool bench`, as a library that the benchmark suite's workers load.
add_library(clpool_bench MODULE bench/module.c)
target_link_libraries(clpool_bench PRIVATE command_parts clpool_reference)
add_library(clpool_eight_lanes MODULE EXCLUDE_FROM_ALL bench/eight_lanes.c)
target_link_libraries(clpool_eight_lanes PRIVATE clpool_static ${CMAKE_DL_LIBS})
# The real function must be found after this one, although nothing calls it by name.
target_link_options(clpool_eight_lanes PRIVATE LINKER:--no-as-needed)
if(NOT CLPOOL_BUILD_TESTS)
  set_target_properties(clpool_bench PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

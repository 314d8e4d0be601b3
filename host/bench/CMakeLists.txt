# What `clpool bench` and the benchmark suite share: the baselines and the stopwatch.

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS baselines.cl)
file(READ baselines.cl bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(CONFIGURE OUTPUT source.c CONTENT "const unsigned char bench_baselines[] = {${bytes}0};\n")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(clpool_bench OBJECT ${sources} ${CMAKE_CURRENT_BINARY_DIR}/source.c)
target_link_libraries(clpool_bench PUBLIC clpool_reference)

# The same contenders, as a library that the suite's workers load.
add_library(clpool_race MODULE module/native.c)
target_link_libraries(clpool_race PRIVATE clpool_bench clpool_reference clpool_static)
if(NOT CLPOOL_BUILD_TESTS)
  set_target_properties(clpool_race PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

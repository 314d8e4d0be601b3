# Each fuzz_NAME.c is a libFuzzer target, which test_sanitizers.py builds and runs. Other
# builds only compile them, so that they keep up with the code.
option(CLPOOL_FUZZ "Link the fuzz targets, which needs Clang and -fsanitize=fuzzer-no-link" OFF)
if(NOT CLPOOL_BUILD_CLI)
  return()
endif()

add_library(fuzz_harness OBJECT harness.c)
target_link_libraries(fuzz_harness PUBLIC clpool_objects PkgConfig::JANSSON)
target_include_directories(fuzz_harness PUBLIC ${PROJECT_SOURCE_DIR}/host)
set(readers block cleanup help input json_layer layer_file layer_options npy npy_header options
            output path profile report)
list(TRANSFORM readers REPLACE ".+" "${PROJECT_SOURCE_DIR}/host/cli/\\0.c")
if(CLPOOL_FUZZ)
  add_library(fuzz_readers STATIC ${readers} $<TARGET_OBJECTS:clpool_objects>
              $<TARGET_OBJECTS:clpool_reference>)
  target_link_libraries(fuzz_readers PUBLIC fuzz_harness clpool_objects clpool_reference m)
  add_custom_target(fuzzers)
endif()

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS targets)
  get_filename_component(name ${source} NAME_WE)
  if(CLPOOL_FUZZ)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE fuzz_readers)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer LINKER:--wrap=exit,--wrap=mmap64,--wrap=munmap,--wrap=tsearch)
    add_dependencies(fuzzers ${name})
  else()
    add_library(${name} OBJECT ${source})
    target_link_libraries(${name} PRIVATE fuzz_harness clpool_objects)
  endif()
endforeach()

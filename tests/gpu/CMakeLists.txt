# The gpu kernels, checked without a GPU. Each test_NAME.py is the CTest test gpu_NAME.

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
set(shared device_options help input layer_options options profile report)
list(TRANSFORM shared REPLACE ".+" "${PROJECT_SOURCE_DIR}/host/cli/\\0.c")
add_executable(gpu_probe probe.c ${shared})
target_include_directories(gpu_probe PRIVATE ${PROJECT_SOURCE_DIR}/host)
target_link_libraries(gpu_probe PRIVATE clpool_reference clpool_static PkgConfig::JANSSON)

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(program ${script} NAME_WE)
  string(REGEX REPLACE "^test_" "gpu_" name ${program})
  add_test(NAME ${name} COMMAND ${CLPOOL_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES
                       ENVIRONMENT "${test_environment};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests")
endforeach()

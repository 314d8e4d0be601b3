# The gpu kernels, checked without a GPU. Each test_NAME.py is the CTest test gpu_NAME.

# The probe takes the command line's options.
add_executable(gpu_probe probe.c)
target_link_libraries(gpu_probe PRIVATE command_parts clpool_reference)

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(program ${script} NAME_WE)
  string(REGEX REPLACE "^test_" "gpu_" name ${program})
  add_test(NAME ${name} COMMAND ${CLPOOL_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES
                       ENVIRONMENT "${test_environment};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests")
endforeach()

# A test for each file, so that they run in parallel.

foreach(name generate flow hardware conformance vendors)
  add_test(NAME fpga_${name}
           COMMAND ${CLPOOL_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                   ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(fpga_${name} PROPERTIES ENVIRONMENT
                       "${test_environment};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/scripts")
endforeach()

# fpga_vendors runs this on Intel's emulator.
add_executable(fpga_streams streams.c)
target_link_libraries(fpga_streams PRIVATE test_support)

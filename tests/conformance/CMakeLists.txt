# A test for each family, so that they compile their programs in parallel.

foreach(family generic cpu gpu)
  add_test(NAME conformance_${family}
           COMMAND ${CLPOOL_TEST_PYTHON} -B -m pytest -q -s -rs -p no:cacheprovider
                   "${CMAKE_CURRENT_SOURCE_DIR}/test_conformance.py::test_recorded_cases[${family}]")
  set_tests_properties(conformance_${family} PROPERTIES ENVIRONMENT "${test_environment}")
endforeach()

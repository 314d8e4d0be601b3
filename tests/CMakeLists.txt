# Tests are grouped by subject. In a subject's folder, test_NAME.c is a Check suite and test_NAME.py
# a pytest file; each becomes the CTest test SUBJECT/NAME, with the label SUBJECT. A subject's own
# CMakeLists.txt adds what else it needs. `./dev test --full` sets CLPOOL_TEST_FULL=1, which widens
# the tests.

pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
set(CLPOOL_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest and NumPy")
set(CLPOOL_TEST_POCL_CACHE ${PROJECT_BINARY_DIR}/pocl-cache CACHE PATH
    "Where PoCL keeps the programs that the tests share")
set(CLPOOL_TEST_TIMEOUT 1200 CACHE STRING "The seconds after which a test counts as hung")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources} $<TARGET_OBJECTS:clpool_objects>
            $<TARGET_OBJECTS:clpool_reference>)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC clpool_reference clpool_objects PkgConfig::CHECK)

set(test_environment
    CLPOOL_CACHE_DIR=off
    POCL_CACHE_DIR=${CLPOOL_TEST_POCL_CACHE}
    POCL_SIGFPE_HANDLER=0 # or PoCL would hide a kernel's division by zero
    CLPOOL_BUILD_DIR=${PROJECT_BINARY_DIR}
    PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${CMAKE_CURRENT_SOURCE_DIR}/support)
set(pytest ${CLPOOL_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider)

# add_subject_test(NAME COMMAND...) adds a test to the subject whose folder is being read.
function(add_subject_test name)
  add_test(NAME ${subject}/${name} COMMAND ${ARGN})
  set_tests_properties(${subject}/${name} PROPERTIES LABELS ${subject}
                       TIMEOUT ${CLPOOL_TEST_TIMEOUT} ENVIRONMENT "${test_environment}"
                       SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endfunction()

# add_tests_in(FOLDER [PREFIX]) adds each test_NAME.c and test_NAME.py as PREFIX followed by NAME.
function(add_tests_in folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/test_*.c ${folder}/test_*.py)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM program)
    string(REGEX REPLACE "^test_" "${ARGN}" name ${program})
    if(file MATCHES "\\.c$")
      add_executable(${program} ${file})
      target_link_libraries(${program} PRIVATE test_support)
      add_subject_test(${name} ${program})
    else()
      add_subject_test(${name} ${pytest} ${file})
    endif()
  endforeach()
endfunction()

foreach(subject core kernels runtime cli python fpga fuzz package)
  add_tests_in(${subject})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${subject}/CMakeLists.txt)
    add_subdirectory(${subject})
  endif()
endforeach()

add_subdirectory(bench/fit)

# The longest test starts first.
set_tests_properties(kernels/variants PROPERTIES COST 1000 TIMEOUT 2400)

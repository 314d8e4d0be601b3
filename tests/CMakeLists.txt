# Each unit/test_NAME.c is a Check suite, and each scripts/test_NAME.py a pytest file. Each is the
# CTest test NAME. `./dev test --full` runs them with CLPOOL_TEST_FULL=1, which widens them.

pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
set(CLPOOL_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest and NumPy")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources} $<TARGET_OBJECTS:clpool_objects>
            $<TARGET_OBJECTS:clpool_reference>)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC clpool_reference clpool_objects PkgConfig::CHECK)

# The runtime's own cache is shared by the tests, and is as cold as the build folder.
set(test_environment
    CLPOOL_CACHE_DIR=off
    POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache
    CLPOOL_BUILD_DIR=${PROJECT_BINARY_DIR})

file(GLOB suites CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS suites)
  get_filename_component(program ${source} NAME_WE)
  string(REGEX REPLACE "^test_" "" name ${program})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}")
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS scripts/test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(program ${script} NAME_WE)
  string(REGEX REPLACE "^test_" "" name ${program})
  add_test(NAME ${name} COMMAND ${CLPOOL_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}")
endforeach()

# Tests that need more than that, such as another library, have a folder with a CMakeLists.txt.
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file IN LISTS folders)
  get_filename_component(folder ${list_file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

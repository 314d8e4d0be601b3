# The package's extension. pip installs it; the tests import it from python/ in the build folder.

if(NOT SKBUILD AND CLPOOL_TEST_PYTHON)
  set(Python_EXECUTABLE ${CLPOOL_TEST_PYTHON})
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${PROJECT_BINARY_DIR}/python/clpool)
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
python_add_library(clpool_python MODULE WITH_SOABI ${sources})
set_target_properties(clpool_python PROPERTIES OUTPUT_NAME _native C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(clpool_python PRIVATE clpool_static)

if(SKBUILD)
  install(TARGETS clpool_python DESTINATION clpool COMPONENT python)
  install(TARGETS clpool_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
else()
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/clpool clpool/*)
  file(MAKE_DIRECTORY ${package})
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/clpool/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()

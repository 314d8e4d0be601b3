file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(clpool_reference OBJECT ${sources})
target_include_directories(clpool_reference PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(clpool_reference PUBLIC OpenCL::OpenCL m)

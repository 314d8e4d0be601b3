pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(clpool_cli ${sources})
set_target_properties(clpool_cli PROPERTIES OUTPUT_NAME clpool)
target_link_libraries(clpool_cli PRIVATE clpool_bench clpool_reference clpool_static PkgConfig::JANSSON)
install(TARGETS clpool_cli)

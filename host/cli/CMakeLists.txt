pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# All but main() is an archive, which tests link too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(command_parts STATIC ${sources})
target_link_libraries(command_parts PUBLIC clpool_bench clpool_reference clpool_static PkgConfig::JANSSON)

add_executable(clpool_cli main.c)
set_target_properties(clpool_cli PROPERTIES OUTPUT_NAME clpool)
target_link_libraries(clpool_cli PRIVATE command_parts clpool_bench clpool_reference)
install(TARGETS clpool_cli)

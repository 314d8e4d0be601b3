# The program behind scripts/test_presets.py.
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
add_executable(replay_presets replay.c)
target_link_libraries(replay_presets PRIVATE clpool_reference clpool_static PkgConfig::JANSSON)

add_library(clpool_probe MODULE probe.c $<TARGET_OBJECTS:clpool_objects>)
target_link_libraries(clpool_probe PRIVATE command_parts clpool_reference clpool_objects)

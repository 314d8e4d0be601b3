add_executable(test_im2col test_im2col.c)
target_link_libraries(test_im2col PRIVATE test_support clblast)
add_test(NAME im2col COMMAND test_im2col)
set_tests_properties(im2col PROPERTIES ENVIRONMENT "${test_environment}")

add_subdirectory(table)

# The references do real arithmetic, so unlike the tests they are optimised.
add_library(hayate_op_references STATIC plain.cpp trial.cpp)
target_link_libraries(hayate_op_references PUBLIC hayate_test_support)

add_library(hayate_table_checks STATIC table_checks.cpp)
target_compile_options(hayate_table_checks PRIVATE ${unoptimised})
target_link_libraries(hayate_table_checks PUBLIC hayate_test_support hayate_op_table)

hayate_add_test(ops_test
  SOURCES
    elementwise_test.cpp errors_test.cpp index_test.cpp matmul_test.cpp print_test.cpp random_test.cpp reduce_test.cpp
    softmax_test.cpp table_test.cpp view_test.cpp
  LIBRARIES hayate_op_references hayate_table_checks
  EACH_INSTRUCTION_SET)

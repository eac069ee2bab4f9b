hayate_add_test(test_nn SOURCES fit.cpp init.cpp layers.cpp module.cpp optimizer.cpp)

hayate_add_test(test_weights SOURCES weights.cpp)
target_compile_definitions(test_weights PRIVATE HAYATE_FIXTURES="${PROJECT_SOURCE_DIR}/tests/oracle/fixtures")

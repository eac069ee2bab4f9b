hayate_add_test(test_nn
  SOURCES fit.cpp image_layers.cpp init.cpp layers.cpp module.cpp moving_average.cpp optimizer.cpp schedule.cpp)

hayate_add_test(test_weights SOURCES weights.cpp)
target_compile_definitions(test_weights PRIVATE HAYATE_FIXTURES="${PROJECT_SOURCE_DIR}/tests/oracle/fixtures")

if(HAYATE_BUILD_EXAMPLES)
  find_package(nlohmann_json REQUIRED)
  hayate_add_test(test_trainers SOURCES process.cpp trainers.cpp LIBRARIES nlohmann_json::nlohmann_json)
  add_dependencies(test_trainers mnist_mlp mnist_deep_mlp)
  set_tests_properties(test_trainers PROPERTIES ENVIRONMENT HAYATE_TRAINERS=$<TARGET_FILE_DIR:mnist_mlp>)
endif()

add_test(NAME test_install
  COMMAND ${CMAKE_COMMAND}
    -DHAYATE_BUILD=${PROJECT_BINARY_DIR}
    -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/install
    -DGENERATOR=${CMAKE_GENERATOR}
    -DCOMPILER=${CMAKE_CXX_COMPILER}
    -DFLAGS=${CMAKE_CXX_FLAGS}
    "-DDEPENDENCY_PREFIXES=${CMAKE_PREFIX_PATH}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/install.cmake)

# Never built here: it puts the outside project's sources where clang-tidy and editors find them.
add_library(hayate_outside_sources OBJECT EXCLUDE_FROM_ALL outside/classifier.cpp outside/gradients.cpp)
target_link_libraries(hayate_outside_sources PRIVATE hayate::hayate)

if(HAYATE_BUILD_EXAMPLES)
  find_package(nlohmann_json REQUIRED)
  hayate_add_test(test_trainers
    SOURCES auto_device.cpp comparison.cpp conv_trainers.cpp doctor.cpp examples.cpp harness.cpp process.cpp
      trainers.cpp
    LIBRARIES hayate_comparison hayate_findings hayate_trainer nlohmann_json::nlohmann_json)
  add_executable(own_loop own_loop.cpp)
  target_link_libraries(own_loop PRIVATE hayate::hayate)
  add_dependencies(test_trainers hayate_compare hayate_doctor own_loop)
  set_tests_properties(test_trainers PROPERTIES ENVIRONMENT HAYATE_TRAINERS=$<TARGET_FILE_DIR:mnist_mlp>)
  find_program(HAYATE_CHROMIUM NAMES chromium chromium-browser)
  if(HAYATE_CHROMIUM AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
    hayate_add_test(test_browser SOURCES browser.cpp process.cpp LIBRARIES hayate_comparison)
    target_compile_definitions(test_browser PRIVATE HAYATE_CHROMIUM="${HAYATE_CHROMIUM}")
  endif()
  if(HAYATE_HAS_CUDA)
    target_sources(test_trainers PRIVATE cuda_modules.cpp)
    set_property(SOURCE cuda_modules.cpp PROPERTY COMPILE_DEFINITIONS
      HAYATE_HOST_MODULE="$<TARGET_FILE:hayate_cuda_host>"
      HAYATE_HOST_BLAS="$<TARGET_FILE_NAME:hayate_runner_cublaslt>")
    add_dependencies(test_trainers hayate_cuda hayate_cuda_host)
  endif()
endif()

add_test(NAME test_install
  COMMAND ${CMAKE_COMMAND}
    -DHAYATE_BUILD=${PROJECT_BINARY_DIR}
    -DHAS_DOCTOR=${HAYATE_BUILD_EXAMPLES}
    -DHAS_CUDA=${HAYATE_HAS_CUDA}
    -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/install
    -DGENERATOR=${CMAKE_GENERATOR}
    -DCOMPILER=${CMAKE_CXX_COMPILER}
    -DFLAGS=${CMAKE_CXX_FLAGS}
    "-DDEPENDENCY_PREFIXES=${CMAKE_PREFIX_PATH}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/install.cmake)

# Never built here: it puts the outside project's sources where clang-tidy and editors find them.
add_library(hayate_outside_sources OBJECT EXCLUDE_FROM_ALL outside/classifier.cpp outside/gradients.cpp)
target_link_libraries(hayate_outside_sources PRIVATE hayate::hayate)

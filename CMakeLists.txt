cmake_minimum_required(VERSION 3.22)
project(hayate VERSION 0.1.0 LANGUAGES CXX)

option(BUILD_SHARED_LIBS "Build shared libraries" ON)
option(HAYATE_BUILD_EXAMPLES "Build the example trainers" ${PROJECT_IS_TOP_LEVEL})
option(HAYATE_BUILD_TESTS "Build the tests" OFF)
option(HAYATE_BUILD_BENCH "Build the benchmarks" OFF)

include(cmake/Targets.cmake)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# The folders' objects make up one library; users link hayate::hayate, which adds the file readers.
add_library(hayate_runtime)
set_target_properties(hayate_runtime PROPERTIES OUTPUT_NAME hayate)
add_library(hayate INTERFACE)
add_library(hayate::hayate ALIAS hayate)
target_link_libraries(hayate INTERFACE hayate_runtime)
target_compile_features(hayate INTERFACE cxx_std_20)

add_subdirectory(core)
add_subdirectory(backends)

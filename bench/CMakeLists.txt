find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

if(NOT TARGET hayate_op_table)
  add_subdirectory(../tests/ops/table op_table)
endif()

add_library(hayate_bench_training STATIC training.cpp)
target_link_libraries(hayate_bench_training PUBLIC hayate::hayate)

add_executable(hayate_bench main.cpp networks.cpp ops.cpp steps.cpp)
target_link_libraries(hayate_bench PRIVATE hayate_bench_training hayate_op_table benchmark::benchmark fmt::fmt)

add_executable(hayate_workload description.cpp workload.cpp)
target_link_libraries(hayate_workload PRIVATE hayate_bench_training CLI11::CLI11 nlohmann_json::nlohmann_json)
# It only reads its input; what is timed is in training.cpp.
target_compile_options(hayate_workload PRIVATE -O0)

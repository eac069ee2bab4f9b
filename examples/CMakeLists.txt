find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(hayate_trainer STATIC trainer/flags.cpp trainer/report.cpp trainer/trainer.cpp)
target_link_libraries(hayate_trainer
  PUBLIC hayate::hayate
  PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# None of it runs during a step, and optimising CLI11 and nlohmann-json would triple their time to compile.
target_compile_options(hayate_trainer PRIVATE -O0)

foreach(name mnist_mlp mnist_deep_mlp)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE hayate_trainer)
endforeach()

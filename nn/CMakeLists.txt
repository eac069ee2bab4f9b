hayate_add_part(hayate_nn
  src/conv.cpp
  src/fit.cpp
  src/init.cpp
  src/layers.cpp
  src/loss.cpp
  src/metric_sums.cpp
  src/module.cpp
  src/moving_average.cpp
  src/norm.cpp
  src/optimizer.cpp
  src/parameter.cpp
  src/progress.cpp
  src/schedule.cpp
  src/sequential.cpp)
target_link_libraries(hayate_nn PUBLIC hayate_core hayate_datasets)

find_package(Eigen3 CONFIG REQUIRED)
find_package(nlohmann_json REQUIRED)

# A library of its own, as the file readers are. Eigen and nlohmann-json are headers, so no user has to find them.
add_library(hayate_weights
  weights/element_type.cpp weights/header.cpp weights/load.cpp weights/save.cpp weights/state_dict.cpp)
target_include_directories(hayate_weights PRIVATE .)
target_link_libraries(hayate_weights
  PRIVATE hayate_runtime fmt::fmt $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_link_libraries(hayate INTERFACE hayate_weights)

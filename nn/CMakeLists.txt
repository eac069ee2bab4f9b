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

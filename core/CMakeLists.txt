# What backends see of core: the public types, and the interface that they implement.
add_library(hayate_backend_interface INTERFACE)
target_include_directories(hayate_backend_interface INTERFACE include interface)

# Errors, shapes and dtypes. They have no state, so a backend's module can have a copy.
hayate_add_part(hayate_basics src/dtype.cpp src/error.cpp src/shape.cpp)

hayate_add_part(hayate_core
  src/assign.cpp src/autograd.cpp src/backward.cpp src/buffer.cpp src/check.cpp src/data_fault.cpp src/device.cpp
  src/execution.cpp src/executor.cpp src/graph.cpp src/plan_cache.cpp src/pool.cpp src/print.cpp src/profiler.cpp
  src/record.cpp src/tape.cpp src/tensor.cpp src/thread_tapes.cpp src/timing.cpp
  src/ops/conv.cpp src/ops/creation.cpp src/ops/crop.cpp src/ops/elementwise.cpp src/ops/images.cpp src/ops/index.cpp
  src/ops/matmul.cpp src/ops/norm.cpp src/ops/pool.cpp src/ops/random.cpp src/ops/reduce.cpp
  src/ops/softmax.cpp src/ops/update.cpp src/ops/view.cpp)
target_include_directories(hayate_core PRIVATE src)
target_link_libraries(hayate_core PRIVATE hayate_backend_interface Threads::Threads)

# Writing a file whole or not at all, for downloads, weights and users' own files.
hayate_add_part(hayate_files src/staged_file.cpp)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
find_package(OpenMP REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(OneDNN REQUIRED)

hayate_add_part(hayate_planner
  planner/chain.cpp planner/fusion.cpp planner/graph.cpp planner/images.cpp planner/memory.cpp planner/schedule.cpp)
target_include_directories(hayate_planner PUBLIC .)
target_link_libraries(hayate_planner PUBLIC hayate_backend_interface)

set(cpu_kernels
  panel_product winograd_tiles elementwise reduce plain_product indirect_product winograd_conv bands block_copy chain check
  compress conv crop direct_conv finish index lrn matmul norm onednn pool random softmax sparse_conv split_product update)
list(TRANSFORM cpu_kernels REPLACE ".+" "cpu/kernels/\\0.cpp")
hayate_add_part(hayate_cpu ${cpu_kernels}
  cpu/allocator.cpp cpu/backend.cpp cpu/cores.cpp cpu/instruction_set.cpp cpu/plan.cpp cpu/replication.cpp
  cpu/stage_run.cpp cpu/task_order.cpp cpu/team.cpp)
target_link_libraries(hayate_cpu PRIVATE hayate_planner OpenMP::OpenMP_CXX hwy::hwy OneDNN::OneDNN)
# These let plain loops vectorise and fuse multiplications with additions. NaN and infinity keep their meaning.
target_compile_options(hayate_cpu PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=fast)

hayate_add_part(hayate_registry registry.cpp cuda/loader.cpp)
target_compile_definitions(hayate_registry PRIVATE HAYATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(hayate_registry PRIVATE hayate_planner)
target_link_libraries(hayate_runtime PRIVATE ${CMAKE_DL_LIBS})

if(HAYATE_HAS_CUDA)
  add_subdirectory(cuda)
endif()

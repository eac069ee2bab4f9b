# The tests of any GPU. They run on cuda:0 of whichever module is loaded.
add_library(hayate_gpu_tests OBJECT gpu.cpp kernels_test.cpp table_test.cpp training_test.cpp)
target_sources(hayate_gpu_tests PRIVATE weights_test.cpp)
target_sources(hayate_gpu_tests PRIVATE images.cpp INTERFACE $<TARGET_OBJECTS:hayate_image_tests>)
target_link_libraries(hayate_gpu_tests PUBLIC hayate_image_references)
target_compile_options(hayate_gpu_tests PRIVATE ${unoptimised})
target_link_libraries(hayate_gpu_tests PUBLIC hayate_op_references hayate_table_checks Threads::Threads ${CMAKE_DL_LIBS})

add_executable(test_cuda)
target_link_libraries(test_cuda PRIVATE hayate_gpu_tests)

function(hayate_add_cuda_test name program filter)
  add_test(NAME ${name} COMMAND ${program} ${filter})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN}")
endfunction()

hayate_add_cuda_test(cuda.gpu test_cuda "")
hayate_add_cuda_test(cuda.gpu.cublas test_cuda "" HAYATE_CUDA_PRODUCTS=cublas)
set_tests_properties(cuda.gpu cuda.gpu.cublas PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
if(NOT HAYATE_HAS_CUDA)
  return()
endif()

# The same backend on the host runner: with sanitizers for its faults, and without for whole models and programs.
find_package(Boost CONFIG REQUIRED COMPONENTS context)
add_subdirectory(runner)

set(kernels_source ${PROJECT_SOURCE_DIR}/backends/cuda/kernels/kernels.cu)
set_source_files_properties(${kernels_source} PROPERTIES LANGUAGE CXX)

# `locator` is the generator expression that gives the name by which the module opens each stand-in.
function(hayate_add_host_module suffix locator)
  hayate_add_runner("${suffix}" ${ARGN})
  set(module hayate_cuda_host${suffix})
  add_library(${module}_kernels OBJECT ${kernels_source})
  target_compile_definitions(${module}_kernels PRIVATE __CUDA_ARCH_LIST__=750)
  # Shared memory is reused as different types, with a barrier between.
  target_compile_options(${module}_kernels PRIVATE -fno-strict-aliasing)
  target_link_libraries(${module}_kernels PRIVATE hayate_planner hayate_runner${suffix})
  if(HAYATE_HAS_CUDNN)
    set(dnn_library $<${locator}:hayate_runner_cudnn${suffix}>)
  endif()
  hayate_add_cuda_module(${module} ${module}_kernels $<${locator}:hayate_runner_cublaslt${suffix}> "${dnn_library}")
  target_link_libraries(${module} PRIVATE hayate_runner${suffix})
  set_target_properties(${module} PROPERTIES BUILD_RPATH $ORIGIN)
  add_dependencies(${module} hayate_runner_cublaslt${suffix})
  if(HAYATE_HAS_CUDNN)
    add_dependencies(${module} hayate_runner_cudnn${suffix})
  endif()
endfunction()

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
hayate_add_host_module("" TARGET_FILE_NAME)
# By its whole path, because AddressSanitizer's dlopen ignores the caller's run path.
hayate_add_host_module(_sanitized TARGET_FILE ${sanitizers})

add_executable(test_cuda_host calls_test.cpp memory_test.cpp survey_test.cpp)
target_compile_options(test_cuda_host PRIVATE ${unoptimised})
target_link_options(test_cuda_host PRIVATE ${sanitizers})
target_link_libraries(test_cuda_host PRIVATE hayate_gpu_tests)
add_dependencies(test_cuda_host hayate_cuda_host hayate_cuda_host_sanitized)

set(sanitized HAYATE_CUDA_MODULE=$<TARGET_FILE:hayate_cuda_host_sanitized>)
set(plain HAYATE_CUDA_MODULE=$<TARGET_FILE:hayate_cuda_host>)
hayate_add_cuda_test(cuda.host.table test_cuda_host [table] ${sanitized})
hayate_add_cuda_test(cuda.host.kernels test_cuda_host [kernels] ${sanitized})
hayate_add_cuda_test(cuda.host.training test_cuda_host [training]~[large] ${sanitized})
hayate_add_cuda_test(cuda.host.images test_cuda_host [images] ${sanitized})
hayate_add_cuda_test(cuda.host.trainers test_cuda [trainers] ${plain})
hayate_add_cuda_test(cuda.host.calls test_cuda_host [runner] ${sanitized})
hayate_add_cuda_test(cuda.host.cublas test_cuda_host [products] ${sanitized} HAYATE_CUDA_PRODUCTS=cublas)
hayate_add_cuda_test(cuda.host.large test_cuda [large] ${plain})

hayate_add_test(test_runner SOURCES runner_test.cpp LIBRARIES hayate_runner_cublaslt CUDA::cublasLt)

if(NOT HAYATE_HAS_CUDNN)
  return()
endif()
target_sources(test_runner PRIVATE runner_cudnn_test.cpp)
target_link_libraries(test_runner PRIVATE hayate_runner_cudnn ${CUDNN_LIBRARY})
target_sources(test_cuda_host PRIVATE cudnn_test.cpp)

# A folder whose cuDNN cannot load, to put in front of the stand-in.
set(broken_cudnn ${CMAKE_CURRENT_BINARY_DIR}/broken_cudnn)
file(GENERATE OUTPUT ${broken_cudnn}/$<TARGET_FILE_NAME:hayate_runner_cudnn> CONTENT "not a library")
hayate_add_cuda_test(cuda.host.without_cudnn test_cuda_host [without_cudnn] ${plain} LD_LIBRARY_PATH=${broken_cudnn})

# What a build without cuDNN's headers takes instead must compile too.
add_library(hayate_cuda_without_dnn OBJECT ${PROJECT_SOURCE_DIR}/backends/cuda/without_dnn.cpp)
target_link_libraries(hayate_cuda_without_dnn PRIVATE hayate_planner hayate_runner)

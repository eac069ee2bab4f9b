# The host runner: stand-ins for the CUDA runtime and its libraries, with which the backend's own sources run on a CPU.
# Needs the packages CUDAToolkit, fmt, and Boost with its component context.

find_package(Eigen3 CONFIG REQUIRED)

# Built once and never sanitized: instrumented Eigen is slow to compile and to run.
add_library(hayate_runner_multiply OBJECT multiply.cpp)
target_compile_options(hayate_runner_multiply PRIVATE -O2 -fno-sanitize=all)
target_link_libraries(hayate_runner_multiply PRIVATE Eigen3::Eigen)
set_target_properties(hayate_runner_multiply PROPERTIES CXX_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)

# hayate_add_runner(SUFFIX [flag...])
#
# Builds shared libraries, compiled and linked with the flags, as is whatever links them:
#   hayate_runner<SUFFIX>           is linked in place of the CUDA runtime
#   hayate_runner_cublaslt<SUFFIX>  is opened in place of cuBLASLt
#   hayate_runner_cudnn<SUFFIX>     is opened in place of cuDNN, if that was found
function(hayate_add_runner suffix)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(runtime hayate_runner${suffix})
  set(cublaslt hayate_runner_cublaslt${suffix})

  set(sources api.cpp copy.cpp device.cpp event.cpp fiber.cpp graph.cpp grid.cpp memory.cpp stream.cpp)
  list(TRANSFORM sources PREPEND ${folder}/)
  add_library(${runtime} SHARED ${sources})
  target_include_directories(${runtime} PUBLIC ${folder})
  target_include_directories(${runtime} SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(${runtime} PUBLIC ${ARGN})
  target_link_options(${runtime} PUBLIC ${ARGN})
  target_link_libraries(${runtime} PRIVATE Boost::context fmt::fmt)

  add_library(${cublaslt} SHARED ${folder}/cublaslt/calls.cpp ${folder}/cublaslt/product.cpp)
  target_link_options(${cublaslt} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(${cublaslt} PUBLIC ${runtime} PRIVATE hayate_runner_multiply CUDA::cublasLt)

  if(HAYATE_HAS_CUDNN)
    set(cudnn hayate_runner_cudnn${suffix})
    set(sources algorithms.cpp calls.cpp compute.cpp descriptors.cpp)
    list(TRANSFORM sources PREPEND ${folder}/cudnn/)
    add_library(${cudnn} SHARED ${sources})
    target_include_directories(${cudnn} SYSTEM PUBLIC ${cudnn_headers})
    target_link_options(${cudnn} PRIVATE LINKER:--no-as-needed)
    # cuDNN would open these itself, but AddressSanitizer's dlopen ignores its run path.
    file(GLOB parts ${cudnn_folder}/libcudnn_cnn*.so.${cudnn_major})
    target_link_libraries(${cudnn} PUBLIC ${runtime} PRIVATE hayate_runner_multiply ${CUDNN_LIBRARY} ${parts})
  endif()

  foreach(target ${runtime} ${cublaslt} ${cudnn})
    # Their state is never destroyed, and queued work points into their code.
    target_link_options(${target} PRIVATE LINKER:-z,nodelete)
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET default)
  endforeach()
endfunction()

# Installs the package, moves it, builds the project in outside/ against it, and runs that project's programs.
cmake_minimum_required(VERSION 3.22)

function(run)
  execute_process(COMMAND ${ARGV} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(check_prints program pattern)
  execute_process(COMMAND ${program} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "${program} printed\n${output}\nwhich does not match\n${pattern}")
  endif()
endfunction()

set(prefix "${SCRATCH}/moved préfix")
file(REMOVE_RECURSE ${SCRATCH})
run(${CMAKE_COMMAND} --install ${HAYATE_BUILD} --prefix ${SCRATCH}/prefix)
file(RENAME ${SCRATCH}/prefix ${prefix})

set(ENV{CMAKE_PREFIX_PATH} ${prefix})
execute_process(
  COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/outside -B ${SCRATCH}/build -G ${GENERATOR}
    -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS} "-DCMAKE_PREFIX_PATH=${DEPENDENCY_PREFIXES}"
  COMMAND_ERROR_IS_FATAL ANY)
run(${CMAKE_COMMAND} --build ${SCRATCH}/build)

check_prints(${SCRATCH}/build/gradients "^14\n6\n.*float32.*\nmatmul: .*\\[1, 3\\].*\\[2, 2\\]")
check_prints(${SCRATCH}/build/classifier "epoch 3/3 .*\naccuracy 0\\.[78]")
check_prints(${SCRATCH}/build/guide "epoch 1/")

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${SCRATCH}/build/gradients
  RESOLVED_DEPENDENCIES_VAR loaded
  CONFLICTING_DEPENDENCIES_PREFIX conflicting)
if(loaded MATCHES "libcurl|libarchive|libhayate_weights")
  message(FATAL_ERROR "gradients uses no reader, but loads ${loaded}")
endif()

if(HAS_DOCTOR)
  check_prints("${prefix}/bin/hayate_compare;--help" "--merge")
  check_prints("${prefix}/libexec/hayate/mnist_mlp;--dataset=sample;--steps=1;--device=cpu" "trained 1 steps")
  if(HAS_CUDA)
    check_prints(${prefix}/bin/hayate_doctor "CUDA module +[^\n]*moved[^\n]*\nToolkit")
    file(GLOB_RECURSE module ${prefix}/libhayate_cuda.so)
    file(REMOVE ${module})
  endif()
  check_prints(${prefix}/bin/hayate_doctor "cause +the CUDA module was not built.*remedy")
endif()

# hayate_add_cuda_module(NAME KERNELS BLAS_LIBRARY DNN_LIBRARY)
#
# A module of the backend's sources and KERNELS, an object library of kernels/kernels.cu. It has its own copy of what it
# uses of the library, and exports one symbol. The caller links a CUDA runtime.
function(hayate_add_cuda_module name kernels blas_library dnn_library)
  set(sources allocator.cpp backend.cpp blas.cpp convolutions.cpp frame_ring.cpp graphs.cpp launches.cpp library_product.cpp module.cpp
    plan.cpp products.cpp status.cpp survey.cpp uploader.cpp)
  list(APPEND sources vendor_library.cpp)
  if(HAYATE_HAS_CUDNN)
    list(APPEND sources dnn.cpp library_conv.cpp)
  else()
    list(APPEND sources without_dnn.cpp)
  endif()
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
  add_library(${name} MODULE ${sources})
  target_include_directories(${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${cudnn_headers})
  target_compile_definitions(${name} PRIVATE
    HAYATE_VERSION="${PROJECT_VERSION}" HAYATE_CUBLASLT_LIBRARY="${blas_library}"
    HAYATE_CUDNN_LIBRARY="${dnn_library}")
  target_link_libraries(${name} PRIVATE ${kernels} hayate_planner hayate_basics fmt::fmt ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map LINKER:--no-undefined)
endfunction()

add_library(hayate_cuda_kernels OBJECT kernels/kernels.cu)
target_include_directories(hayate_cuda_kernels PRIVATE dialect)
target_link_libraries(hayate_cuda_kernels PRIVATE hayate_planner)
set_target_properties(hayate_cuda_kernels PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None)
# Denormals are flushed, as on the CPU.
target_compile_options(hayate_cuda_kernels PRIVATE
  --expt-relaxed-constexpr --ftz=true --generate-line-info --threads=0 -Wno-deprecated-gpu-targets)

# The runtime is linked statically and the libraries are loaded when first needed, so the module loads on any machine.
hayate_add_cuda_module(hayate_cuda hayate_cuda_kernels libcublasLt.so.${CUDAToolkit_VERSION_MAJOR} "${cudnn_name}")
target_link_libraries(hayate_cuda PRIVATE CUDA::cudart_static)
get_target_property(blas_file CUDA::cublasLt IMPORTED_LOCATION)
get_filename_component(blas_folder ${blas_file} DIRECTORY)
set_target_properties(hayate_cuda PROPERTIES
  LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None
  INSTALL_RPATH "${blas_folder};${cudnn_folder}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS hayate_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

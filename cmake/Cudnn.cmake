# Looks for cuDNN 8 or later, in CUDNN_ROOT, the toolkit and the usual places. If it is found, sets HAYATE_HAS_CUDNN, its
# folders cudnn_headers and cudnn_folder, cudnn_major, and cudnn_name, by which the module loads it.

set(HAYATE_HAS_CUDNN OFF)
set(cudnn_roots ${CUDNN_ROOT} $ENV{CUDNN_ROOT} ${CUDAToolkit_LIBRARY_DIR}/.. ${CUDAToolkit_BIN_DIR}/..)
find_path(CUDNN_INCLUDE_DIR cudnn_version.h HINTS ${cudnn_roots} PATH_SUFFIXES include)
if(EXISTS ${CUDNN_INCLUDE_DIR}/cudnn_version.h)
  file(STRINGS ${CUDNN_INCLUDE_DIR}/cudnn_version.h cudnn_major REGEX "^#define CUDNN_MAJOR ")
  string(REGEX MATCH "[0-9]+" cudnn_major "${cudnn_major}")
  # Python's wheels have no libcudnn.so.
  set(cudnn_name libcudnn.so.${cudnn_major})
  find_library(CUDNN_LIBRARY ${cudnn_name} HINTS ${CUDNN_INCLUDE_DIR}/.. ${cudnn_roots} PATH_SUFFIXES lib lib64)
endif()
if(NOT cudnn_name OR NOT CUDNN_LIBRARY)
  message(STATUS "No cuDNN with its headers, so Hayate's own kernels will run every convolution on a GPU")
  return()
endif()

set(cudnn_headers ${CUDNN_INCLUDE_DIR})
get_filename_component(cudnn_folder ${CUDNN_LIBRARY} DIRECTORY)
set(HAYATE_HAS_CUDNN ON)

# How the project's own targets are compiled. None of it reaches users of hayate::hayate.

include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
  $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<PLATFORM_ID:Linux>>:-fno-semantic-interposition>)
# conda's compilers would put our run paths ahead of LD_LIBRARY_PATH, with which users choose their cuBLASLt.
add_link_options($<HOST_LINK:$<$<PLATFORM_ID:Linux>:LINKER:--enable-new-dtags>>)

# One folder's share of libhayate. It sees only the headers of the targets that it links, so an include that runs the
# wrong way fails to build. Its include/ folder, if it has one, is public.
function(hayate_add_part name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_link_libraries(hayate_runtime PRIVATE $<BUILD_INTERFACE:${name}>)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(${name} PUBLIC include)
    target_include_directories(hayate_runtime INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    install(DIRECTORY include/ TYPE INCLUDE)
  endif()
endfunction()

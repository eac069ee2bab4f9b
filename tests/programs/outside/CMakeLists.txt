# A user's project, which knows Hayate only as an installed package.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)

find_package(hayate 0.1 REQUIRED)

foreach(target hayate::hayate hayate::runtime)
  foreach(property INTERFACE_COMPILE_DEFINITIONS INTERFACE_COMPILE_OPTIONS INTERFACE_LINK_OPTIONS)
    get_target_property(flags ${target} ${property})
    if(flags)
      message(FATAL_ERROR "${target} forces ${flags} on its users")
    endif()
  endforeach()
endforeach()

add_executable(classifier classifier.cpp)
target_link_libraries(classifier PRIVATE hayate::hayate)

add_executable(gradients gradients.cpp)
target_link_libraries(gradients PRIVATE hayate::hayate)
# The default on most distributions, except under a sanitizer.
target_link_options(gradients PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)

add_executable(gradients_without_readers gradients.cpp)
target_link_libraries(gradients_without_readers PRIVATE hayate::runtime)

# The guide's C++, as one program: its first block is the preamble, and the others follow each other in main().
file(READ ../../../docs/guide.md guide)
set(source "")
set(after_block "int main() {\n")
while(guide MATCHES "```cpp\n([^`]*)```(.*)")
  string(APPEND source "${CMAKE_MATCH_1}${after_block}")
  set(guide "${CMAKE_MATCH_2}")
  set(after_block "")
endwhile()
file(WRITE ${PROJECT_BINARY_DIR}/guide.cpp "${source}}\n")
add_executable(guide ${PROJECT_BINARY_DIR}/guide.cpp)
target_link_libraries(guide PRIVATE hayate::hayate)

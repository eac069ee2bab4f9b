find_package(Catch2 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Tests spend their time inside the library, so optimising them would only slow the build.
set(unoptimised -O0)

add_library(hayate_test_support STATIC support/compare.cpp support/fixture.cpp support/main.cpp support/scoped.cpp)
target_include_directories(hayate_test_support PUBLIC .)
target_compile_definitions(hayate_test_support PUBLIC HAYATE_CATCH_MAJOR=${Catch2_VERSION_MAJOR})
target_link_libraries(hayate_test_support PUBLIC hayate::hayate Catch2::Catch2 fmt::fmt)
target_compile_definitions(hayate_test_support PRIVATE HAYATE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/oracle/fixtures")
target_link_libraries(hayate_test_support PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(support/fixture.cpp support/main.cpp PROPERTIES COMPILE_OPTIONS ${unoptimised})

# hayate_add_test(NAME SOURCES file... [LIBRARIES target...] [EACH_INSTRUCTION_SET])
#
# Builds the executable NAME and registers it with CTest: once, or as NAME.avx512, NAME.avx2 and NAME.portable.
function(hayate_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg EACH_INSTRUCTION_SET "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_compile_options(${name} PRIVATE ${unoptimised})
  target_link_libraries(${name} PRIVATE hayate_test_support ${arg_LIBRARIES})
  if(NOT arg_EACH_INSTRUCTION_SET)
    add_test(NAME ${name} COMMAND ${name})
    return()
  endif()
  foreach(isa avx512 avx2 portable)
    add_test(NAME ${name}.${isa} COMMAND ${name})
    set_tests_properties(${name}.${isa} PROPERTIES ENVIRONMENT "HAYATE_MAX_ISA=${isa};HAYATE_TEST_ISA=${isa}")
  endforeach()
  # Every machine has the portable kernels, so there the status of support/main.cpp is a failure.
  set_tests_properties(${name}.avx512 ${name}.avx2 PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

foreach(folder ops oracle images execution datasets nn cuda programs)
  add_subdirectory(${folder})
endforeach()

find_package(ZLIB REQUIRED)

add_library(hayate_comparison STATIC
  answers.cpp charts.cpp data.cpp figures.cpp measure.cpp page.cpp process.cpp results.cpp survey.cpp tables.cpp)
target_link_libraries(hayate_comparison
  PUBLIC hayate_trainer fmt::fmt
  PRIVATE hayate_findings nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(hayate_comparison PRIVATE
  HAYATE_VERSION="${PROJECT_VERSION}" HAYATE_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")

file(RELATIVE_PATH to_trainers ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/hayate)
add_executable(hayate_compare main.cpp)
target_compile_definitions(hayate_compare PRIVATE HAYATE_INSTALLED_TRAINERS="${to_trainers}")
target_link_libraries(hayate_compare PRIVATE hayate_comparison CLI11::CLI11)
add_dependencies(hayate_compare ${trainers})
hayate_install_programs(${CMAKE_INSTALL_BINDIR} hayate_compare)

# All that it times is in other programs.
target_compile_options(hayate_comparison PRIVATE -O0)
target_compile_options(hayate_compare PRIVATE -O0)

# The peers' scripts lie beside the trainers, in a build as in an installation.
add_custom_command(TARGET hayate_compare POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink ${PROJECT_SOURCE_DIR}/bench $<TARGET_FILE_DIR:hayate_compare>/peers)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/bench/ DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/hayate/peers
  FILES_MATCHING PATTERN *.py PATTERN *.txt
  REGEX "op_ratios|torch_ops" EXCLUDE PATTERN CMakeLists.txt EXCLUDE PATTERN gpu_check EXCLUDE PATTERN __pycache__ EXCLUDE)

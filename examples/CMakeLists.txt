find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(hayate_trainer STATIC
  trainer/auto_device.cpp trainer/data.cpp trainer/estimate.cpp trainer/flags.cpp trainer/report.cpp
  trainer/step_log.cpp trainer/trainer.cpp)
target_include_directories(hayate_trainer INTERFACE .)
target_link_libraries(hayate_trainer
  PUBLIC hayate::hayate
  PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# None of it runs during a step, and optimising CLI11 and nlohmann-json would triple their time to compile.
target_compile_options(hayate_trainer PRIVATE -O0)

# hayate_install_programs(FOLDER TARGET...): they find the library even after the prefix is moved.
function(hayate_install_programs folder)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE whole_folder)
  file(RELATIVE_PATH to_libraries ${whole_folder} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${ARGN} PROPERTIES
    INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${to_libraries}
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${ARGN} DESTINATION ${folder})
endfunction()

set(trainers mnist_mlp mnist_deep_mlp mnist_cnn cifar10_cnn cifar10_resnet)
foreach(name ${trainers})
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE hayate_trainer)
endforeach()
hayate_install_programs(${CMAKE_INSTALL_LIBEXECDIR}/hayate ${trainers})

add_library(hayate_findings STATIC doctor/findings.cpp)
target_include_directories(hayate_findings INTERFACE .)
target_link_libraries(hayate_findings PUBLIC hayate::runtime PRIVATE fmt::fmt)

add_executable(hayate_doctor doctor/main.cpp)
target_compile_definitions(hayate_doctor PRIVATE HAYATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(hayate_doctor PRIVATE hayate_findings)
hayate_install_programs(${CMAKE_INSTALL_BINDIR} hayate_doctor)

add_subdirectory(compare)

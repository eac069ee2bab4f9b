hayate_add_test(test_execution
  SOURCES data_faults.cpp graphs.cpp machine.cpp memory.cpp plans.cpp random_programs.cpp threads.cpp timing.cpp
    values.cpp
  LIBRARIES Threads::Threads nlohmann_json::nlohmann_json
  EACH_INSTRUCTION_SET)
# machine.cpp tests parts of the CPU backend against machines that it makes up.
target_include_directories(test_execution PRIVATE ${PROJECT_SOURCE_DIR}/backends)

# A program of its own, because it replaces backend_for().
hayate_add_test(test_second_device SOURCES second_device.cpp LIBRARIES hayate_backend_interface)
target_include_directories(test_second_device PRIVATE ${PROJECT_SOURCE_DIR}/backends)

# Likewise, because it replaces operator new, as sanitizers do too.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  hayate_add_test(test_allocations SOURCES allocations.cpp)
endif()

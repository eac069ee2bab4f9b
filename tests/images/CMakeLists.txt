# The references do real arithmetic, so unlike the tests they are optimised.
add_library(hayate_image_references STATIC plain.cpp)
target_link_libraries(hayate_image_references PUBLIC hayate_op_references)

# Written for any device. The program that links them defines subject(): here the CPU, and in ../cuda the GPU.
add_library(hayate_image_tests OBJECT
  conv_test.cpp norm_test.cpp pool_test.cpp stack_test.cpp subject.cpp training_test.cpp transforms_test.cpp)
target_compile_options(hayate_image_tests PRIVATE ${unoptimised})
target_link_libraries(hayate_image_tests PUBLIC hayate_image_references Threads::Threads)

hayate_add_test(test_images SOURCES cpu.cpp LIBRARIES hayate_image_tests EACH_INSTRUCTION_SET)

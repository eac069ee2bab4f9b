# The benchmarks add this folder too, so it needs nothing from the rest of tests/.
set(rows
  conv.cpp creation.cpp crop.cpp elementwise.cpp index.cpp matmul.cpp norm.cpp pool.cpp random.cpp reduce.cpp
  softmax.cpp update.cpp view.cpp)
add_library(hayate_op_table STATIC input.cpp table.cpp ${rows})
target_include_directories(hayate_op_table PUBLIC ../..)
target_link_libraries(hayate_op_table PUBLIC hayate::hayate PRIVATE fmt::fmt)
# Long initializer lists are slow to optimise, and a row only calls the library.
set_source_files_properties(${rows} PROPERTIES COMPILE_OPTIONS -O0)

add_executable(list_op_cases list.cpp)
target_link_libraries(list_op_cases PRIVATE hayate_op_table fmt::fmt)

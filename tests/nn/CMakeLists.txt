hayate_add_test(test_nn SOURCES fit.cpp init.cpp layers.cpp module.cpp optimizer.cpp)

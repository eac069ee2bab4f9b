find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

hayate_add_test(test_datasets
  SOURCES allocations.cpp file_formats.cpp loopback_server.cpp batching_test.cpp download_test.cpp reading_test.cpp
  LIBRARIES LibArchive::LibArchive Threads::Threads ZLIB::ZLIB)
target_sources(test_datasets PRIVATE cifar_test.cpp)

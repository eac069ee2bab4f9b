hayate_add_part(hayate_datasets src/dataset.cpp src/loader.cpp src/transforms.cpp)
target_link_libraries(hayate_datasets PUBLIC hayate_core)

find_package(CURL REQUIRED)
find_package(LibArchive REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)

# A library of its own, so that a program that reads no files loads none of these dependencies.
add_library(hayate_readers
  readers/archive_member.cpp
  readers/array.cpp
  readers/byte_stream.cpp
  readers/catalog.cpp
  readers/cifar.cpp
  readers/cifar_records.cpp
  readers/cifar_search.cpp
  readers/download.cpp
  readers/download_progress.cpp
  readers/file.cpp
  readers/idx.cpp
  readers/mnist.cpp
  readers/mnist_search.cpp
  readers/npz.cpp
  readers/tar.cpp
  sample/sample.cpp)
# Only the headers of hayate_datasets: linking it would copy its objects out of libhayate.
target_include_directories(hayate_readers PRIVATE . $<TARGET_PROPERTY:hayate_datasets,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(hayate_readers
  PRIVATE hayate_runtime fmt::fmt CURL::libcurl LibArchive::LibArchive OpenSSL::Crypto ZLIB::ZLIB)
target_link_libraries(hayate INTERFACE hayate_readers)

set(sample_file ${CMAKE_CURRENT_SOURCE_DIR}/sample/sample.npz)
set_source_files_properties(sample/sample.cpp PROPERTIES
  COMPILE_DEFINITIONS "HAYATE_SAMPLE_FILE=\"${sample_file}\""
  OBJECT_DEPENDS ${sample_file})
# The licence has to travel with the images, which are inside the library.
install(FILES sample/LICENSE sample/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/sample)

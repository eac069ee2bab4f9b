# The package that find_package(hayate) finds. It still works after its prefix is moved.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hayate)

set_target_properties(hayate_runtime PROPERTIES EXPORT_NAME runtime)
set_target_properties(hayate_readers PROPERTIES EXPORT_NAME readers)
set_target_properties(hayate_weights PROPERTIES EXPORT_NAME weights)
# Before 1.0, each minor version may break the interface.
set_target_properties(hayate_runtime hayate_readers hayate_weights PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>
  INSTALL_RPATH_USE_LINK_PATH ON)

if(NOT BUILD_SHARED_LIBS)
  # The parts are not installed, so the archive has to name what they link.
  foreach(dependency fmt::fmt hwy::hwy OneDNN::OneDNN OpenMP::OpenMP_CXX Threads::Threads)
    target_link_libraries(hayate_runtime INTERFACE $<INSTALL_INTERFACE:$<LINK_ONLY:${dependency}>>)
  endforeach()
  install(FILES cmake/FindOneDNN.cmake DESTINATION ${package_dir})
endif()

install(TARGETS hayate hayate_runtime hayate_readers hayate_weights EXPORT hayateTargets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT hayateTargets NAMESPACE hayate:: DESTINATION ${package_dir})

get_target_property(hayate_library_type hayate_runtime TYPE)
configure_file(cmake/hayateConfig.cmake.in package/hayateConfig.cmake @ONLY)
write_basic_package_version_file(package/hayateConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)

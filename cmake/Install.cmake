# A prefix that can be moved: the libraries find each other, and their private copies of what they
# are built on, relative to themselves.

include(CMakePackageConfigHelpers)

set(library_search_path $ORIGIN $ORIGIN/tenfold)
if(TENFOLD_CBLAS_LIBRARY)
  cmake_path(GET TENFOLD_CBLAS_LIBRARY PARENT_PATH cblas_folder)
  list(APPEND library_search_path ${cblas_folder})
endif()

get_property(libraries GLOBAL PROPERTY TENFOLD_LIBRARIES)
set_target_properties(${libraries} PROPERTIES INSTALL_RPATH "${library_search_path}")
install(TARGETS tenfold ${libraries} EXPORT tenfold
        LIBRARY COMPONENT libraries
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE TYPE DOC COMPONENT libraries)

file(GLOB header_folders include/tenfold */include/tenfold)
install(DIRECTORY ${header_folders} TYPE INCLUDE COMPONENT development)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenfold)
install(EXPORT tenfold NAMESPACE tenfold:: FILE tenfoldConfig.cmake
        DESTINATION ${package_folder} COMPONENT development)
write_basic_package_version_file(tenfoldConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tenfoldConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT development)

if(TENFOLD_BUILD_TESTS)
  # The tests build this against an installed prefix. It is named here for clang-tidy's sake.
  add_library(tenfold_consumer OBJECT EXCLUDE_FROM_ALL cmake/tests/consumer/main.cpp)
  tenfold_configure(tenfold_consumer)
  target_compile_options(tenfold_consumer PRIVATE -UTENFOLD_COMPARES_EXPRESSIONS)
  target_link_libraries(tenfold_consumer PRIVATE tenfold::tenfold)
endif()

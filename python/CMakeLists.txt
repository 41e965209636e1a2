if(NOT TENFOLD_BUILD_PYTHON)
  return()
endif()

tenfold_find_wheel(nanobind_folder nanobind)
find_package(nanobind CONFIG REQUIRED PATHS ${nanobind_folder}/cmake NO_DEFAULT_PATH)

# The extension is the package's __init__, so that every name belongs to `tenfold` itself.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tenfold)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(tenfold_python NB_DOMAIN tenfold NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
tenfold_configure(tenfold_python)
target_link_libraries(tenfold_python PRIVATE tenfold::tenfold)
set_source_files_properties(src/module.cpp PROPERTIES
  COMPILE_DEFINITIONS TENFOLD_VERSION="${PROJECT_VERSION}")
set_target_properties(tenfold_python PROPERTIES
  OUTPUT_NAME __init__
  LIBRARY_OUTPUT_DIRECTORY ${package}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/write_stub.py
  INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
# Python can import a sanitized module only by way of tools/sanitized.py.
if(TENFOLD_IS_SANITIZED)
  set(launcher Python::Interpreter ${PROJECT_SOURCE_DIR}/tools/sanitized.py
               --python ${PROJECT_BINARY_DIR})
endif()
add_custom_command(TARGET tenfold_python POST_BUILD
  COMMAND ${launcher} ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/write_stub.py ${package})

# Only a wheel asks for this component, with the package's folder as the prefix.
install(TARGETS tenfold_python LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ${package}/ DESTINATION . COMPONENT python EXCLUDE_FROM_ALL
        FILES_MATCHING PATTERN *.pyi PATTERN py.typed)
file(GLOB nanobind_licence ${nanobind_folder}-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_licence} RENAME nanobind.txt
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences COMPONENT python EXCLUDE_FROM_ALL)

# The settings that all of Tenfold's own targets share.

if(TENFOLD_BUILD_TESTS)
  enable_testing()
  find_package(GTest QUIET)
  tenfold_require(GTest_FOUND GoogleTest "libgtest-dev libgmock-dev")
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# tenfold::tenfold is the umbrella header and every library that users link.
add_library(tenfold INTERFACE)
add_library(tenfold::tenfold ALIAS tenfold)
target_include_directories(tenfold INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# Builds all that is installed, the back ends that are opened at run time included.
add_custom_target(tenfold_libraries)
add_dependencies(tenfold tenfold_libraries)

# Private headers are included by their path from the root, so that layering shows in each file.
function(tenfold_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${TENFOLD_BOOST_INCLUDE_DIR})
  # See dim.h. Each library binds its own calls, so a program's inline functions never serve them.
  target_compile_definitions(${target} PRIVATE TENFOLD_COMPARES_EXPRESSIONS)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
    -ffp-contract=off -fno-math-errno -fno-semantic-interposition)
  # Clang 19 blames every caller of stable_sort for what libstdc++ 12 uses inside it.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    POSITION_INDEPENDENT_CODE ON
    VISIBILITY_INLINES_HIDDEN ON
    COMPILE_WARNING_AS_ERROR ${TENFOLD_WARNINGS_AS_ERRORS})
endfunction()

# The shared library of the current folder, tenfold::<name>, from the given sources.
function(tenfold_library name)
  add_library(tenfold_${name} SHARED ${ARGN})
  add_library(tenfold::${name} ALIAS tenfold_${name})
  tenfold_configure(tenfold_${name})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(tenfold_${name} PUBLIC
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  endif()
  target_link_libraries(tenfold_${name} PRIVATE fmt::fmt)
  # The disk cache tells one build from another by these IDs.
  target_link_options(tenfold_${name} PRIVATE LINKER:-Bsymbolic-functions LINKER:--build-id)
  # Pool threads, exit handlers and the caches of one library all point into the others' code.
  target_link_options(tenfold_${name} PRIVATE LINKER:-z,nodelete)
  # See runtime/src/threads/static_guards.cpp.
  foreach(step acquire release abort)
    target_link_options(tenfold_${name} PRIVATE LINKER:--wrap=__cxa_guard_${step})
  endforeach()
  set_target_properties(tenfold_${name} PROPERTIES
    EXPORT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set_property(GLOBAL APPEND PROPERTY TENFOLD_LIBRARIES tenfold_${name})
  add_dependencies(tenfold_libraries tenfold_${name})
  # A library that is not named for its folder is a back end, which is opened and never linked.
  if(CMAKE_CURRENT_SOURCE_DIR STREQUAL "${PROJECT_SOURCE_DIR}/${name}")
    target_link_libraries(tenfold INTERFACE tenfold_${name})
  endif()
endfunction()

# One GoogleTest program, <name>_tests, from every source under the current folder's tests/.
function(tenfold_tests name)
  if(NOT TENFOLD_BUILD_TESTS)
    return()
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS tests/*.cpp)
  add_executable(${name}_tests ${sources})
  tenfold_configure(${name}_tests)
  # Tests spend their time in the library, and optimising them doubles the time to build them.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE ${ARGN} fmt::fmt GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

# Gives every test in and under `folder` a disk cache in the build tree.
function(tenfold_keep_tests_from_the_users_cache folder)
  get_property(tests DIRECTORY ${folder} PROPERTY TESTS)
  if(tests)
    set_property(TEST ${tests} DIRECTORY ${folder} APPEND PROPERTY ENVIRONMENT_MODIFICATION
                 TENFOLD_CACHE_DIR=set:${PROJECT_BINARY_DIR}/test-cache)
  endif()
  get_property(children DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(child ${children})
    tenfold_keep_tests_from_the_users_cache(${child})
  endforeach()
endfunction()

add_library(guest_workload OBJECT workload.cpp)
target_link_libraries(guest_workload PUBLIC tenfold::tenfold Threads::Threads)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(guest_tests ${sources})
target_link_libraries(guest_tests PRIVATE guest_workload GTest::gtest_main ${CMAKE_DL_LIBS})
add_test(NAME guest COMMAND guest_tests)

add_executable(guest_stress stress.cpp)
target_link_libraries(guest_stress PRIVATE guest_workload)
add_test(NAME guest_stress COMMAND guest_stress)

add_library(guest_plugin MODULE plugin.cpp)
target_link_libraries(guest_plugin PRIVATE tenfold::tenfold)
# The loader never unloads a library that exports GCC's unique symbols.
file(CONFIGURE OUTPUT plugin.map CONTENT "{ global: plugin_works; local: *; };\n")
target_link_options(guest_plugin PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/plugin.map)
add_executable(guest_plugin_host plugin_host.cpp)
target_link_libraries(guest_plugin_host PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(guest_plugin_host guest_plugin)
add_test(NAME guest_plugin COMMAND guest_plugin_host $<TARGET_FILE:guest_plugin>)

foreach(target guest_workload guest_tests guest_stress guest_plugin guest_plugin_host)
  tenfold_configure(${target})
  target_compile_options(${target} PRIVATE -O0)
endforeach()

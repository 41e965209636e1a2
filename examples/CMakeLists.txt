find_package(nlohmann_json QUIET)
tenfold_require(nlohmann_json_FOUND "nlohmann/json" nlohmann-json3-dev)

function(tenfold_example name)
  add_executable(tenfold_${name} ${ARGN})
  tenfold_configure(tenfold_${name})
  target_link_libraries(tenfold_${name} PRIVATE tenfold::tenfold)
endfunction()

tenfold_example(quick_start quick_start.cpp)
tenfold_example(first_fit first_fit.cpp)
tenfold_example(column_major column_major.cpp)
tenfold_example(tour tour.cpp)
tenfold_example(data_dependent_sizes data_dependent_sizes.cpp)
tenfold_example(derivatives derivatives.cpp)
tenfold_example(devices devices.cpp)
tenfold_example(outputs outputs.cpp)
tenfold_example(hosting hosting.cpp)
tenfold_example(shapes shapes.cpp)
tenfold_example(heat_adjoint heat_adjoint.cpp)
tenfold_example(tensor_renormalisation tensor_renormalisation.cpp)
tenfold_example(dmrg dmrg.cpp)
# They spend their time in the library, and optimising the templates doubles the time to build them.
target_compile_options(tenfold_first_fit PRIVATE -O0)
target_compile_options(tenfold_data_dependent_sizes PRIVATE -O0)
target_compile_options(tenfold_derivatives PRIVATE -O0)
target_compile_options(tenfold_devices PRIVATE -O0)
target_compile_options(tenfold_shapes PRIVATE -O0)
target_compile_options(tenfold_heat_adjoint PRIVATE -O0)
target_compile_options(tenfold_tensor_renormalisation PRIVATE -O0)
target_compile_options(tenfold_dmrg PRIVATE -O0)
tenfold_example(hmc hmc/main.cpp hmc/sampler.cpp)
set_source_files_properties(hmc/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
tenfold_example(double_double double_double.cpp)
target_compile_options(tenfold_double_double PRIVATE -O0)
tenfold_example(transformer transformer/main.cpp transformer/model.cpp)
target_compile_options(tenfold_transformer PRIVATE -O0)
tenfold_example(qaoa qaoa.cpp)
target_compile_options(tenfold_qaoa PRIVATE -O0)
if(TENFOLD_HAS_MPI)
  tenfold_example(several_machines several_machines.cpp)
  target_compile_options(tenfold_several_machines PRIVATE -O0)
  target_link_libraries(tenfold_several_machines PRIVATE MPI::MPI_CXX)
endif()
tenfold_example(save deployment/save.cpp)
target_compile_options(tenfold_save PRIVATE -O0)
add_executable(tenfold_run_saved deployment/run_saved.cpp)
tenfold_configure(tenfold_run_saved)
target_link_libraries(tenfold_run_saved PRIVATE tenfold::runtime)
tenfold_example(demo demo/main.cpp demo/ising.cpp)
tenfold_example(contract_network contract_network/main.cpp contract_network/instance.cpp)
target_link_libraries(tenfold_contract_network PRIVATE nlohmann_json::nlohmann_json)

if(NOT TENFOLD_BUILD_TESTS)
  return()
endif()

# Holds an example to both its output and its exit status, of which CTest alone would check one.
function(tenfold_example_test example behaviour status output)
  add_test(NAME ${example}.${behaviour}
    COMMAND sh -c "\"$@\" 2>&1; echo status $?" sh $<TARGET_FILE:tenfold_${example}> ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/contract_network)
  set_tests_properties(${example}.${behaviour} PROPERTIES
    PASS_REGULAR_EXPRESSION "${output}.*status ${status}\n$")
endfunction()

# 4 (tanh 0.6 + tanh 1.5) = 5.768791..., and (sech² 0.6 + 4 sech² 1.5) / 10 = 0.143440...
tenfold_example_test(quick_start prints_its_loss_and_gradient 0
  "^5\\.76879\n5\\.76879 0\\.14344\n")
tenfold_example_test(first_fit finds_the_line 0 "^7\\.06\n3 2\n")
tenfold_example_test(column_major prints_what_its_comments_say 0 "^-0\\.125\n")
tenfold_example_test(tour prints_what_its_comments_say 0 "^6\n9\n12\n4 6\n1\n")
tenfold_example_test(data_dependent_sizes prints_what_its_comments_say 0
  "^.2.\n.3.\n-0\\.1875\n")
tenfold_example_test(derivatives prints_what_its_comments_say 0
  "^6\n9\n6 8\n5 2\n-10\n2\n4\n2\n1\n.100, 3.\n1\n3\n0\\.5 1\n6\n0\\.25\n6\n.*cos")
tenfold_example_test(outputs prints_what_its_comments_say 0 "^31\n12\n")
tenfold_example_test(hosting prints_what_its_comments_say 0 "^400\n2\n1\\.28e\\+08\n.*dot_general")
tenfold_example_test(devices prints_its_gradient_and_a_kernel 0 "^0\\.14344 on .*__global__")
tenfold_example_test(shapes prints_what_its_comments_say 0
  "^1\\.5\n4\nExecutable: multiply needs n == m, but they are 3 and 4")
tenfold_example_test(heat_adjoint matches_exact_results 0 "All is as expected")
tenfold_example_test(heat_adjoint holds_logarithmic_memory 0 "All is as expected" --memory)
tenfold_example_test(heat_adjoint refuses_an_unknown_option 1 "usage:" --steps)
tenfold_example_test(tensor_renormalisation matches_exact_results 0 "All is as expected")
tenfold_example_test(dmrg matches_exact_results_with_one_compilation 0 "All is as expected")
tenfold_example_test(hmc recovers_the_posterior_means 0 "mean mu .*mean tau .*All is as expected")
# These are (-2^-18)^5 and (2^-16)^5.
tenfold_example_test(double_double keeps_what_float64_loses 0 "^-0x1p-90\n0x1p-80\n")
tenfold_example_test(transformer agrees_with_jax_and_learns 0 "step 600.*All is as expected")
tenfold_example_test(qaoa matches_exact_results_whole_and_in_slices 0
  "8\\.951095406.*3\\.793244137.*5\\.637300182.*400 operands.*All is as expected")
tenfold_example_test(qaoa refuses_an_unknown_option 1 "usage:" --rank)
tenfold_example_test(demo matches_exact_results 0 "Every result is within")

# The same for two ranks, of which the launcher's status is 0 only if that of both is.
function(tenfold_ranks_test example behaviour output)
  add_test(NAME ${example}.${behaviour}
    COMMAND sh -c "\"$@\" 2>&1; echo status $?" sh ${Python_EXECUTABLE} -m verify.ranks 2
            $<TARGET_FILE:tenfold_${example}> ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${example}.${behaviour} PROPERTIES
    PASS_REGULAR_EXPRESSION "${output}.*status 0\n$" PROCESSORS 2)
endfunction()

if(TENFOLD_HAS_MPI)
  tenfold_ranks_test(qaoa matches_exact_results_on_two_ranks
    "8\\.951095406.*3\\.793244137.*5\\.637300182.*400 operands.*All is as expected" --ranks)
  tenfold_ranks_test(several_machines prints_what_its_comments_say
    "^512 24\n3\nrank 1 failed: no input\n512 24\n" ${CMAKE_CURRENT_BINARY_DIR}/ring.npz)
endif()

# The sum of the cubes of 1, 2 and 3, and its gradient.
set(saved ${CMAKE_CURRENT_BINARY_DIR}/cubes.tfx)
tenfold_example_test(save writes_a_program_and_compiles_a_graph 0 "^36\n" ${saved})
tenfold_example_test(run_saved needs_no_linker 0 "^36 \n3 12 27 \n" ${saved} 1 2 3)
tenfold_example_test(run_saved refuses_a_graph 1 "use load_graph" ${saved}.graph 1)
set_tests_properties(save.writes_a_program_and_compiles_a_graph PROPERTIES FIXTURES_SETUP saved)
set_tests_properties(run_saved.needs_no_linker run_saved.refuses_a_graph PROPERTIES
  FIXTURES_REQUIRED saved ENVIRONMENT PATH=${CMAKE_CURRENT_BINARY_DIR}/absent)

# From numpy.einsum, on operands drawn from numpy.random.RandomState(0), the same generator.
set(small_sum 8.249062386771394)
tenfold_example_test(contract_network follows_the_published_path 0 "\\* opt_flops"
  instances/small.json --expect ${small_sum})
tenfold_example_test(contract_network finds_its_own_path 0 "\\* automatic"
  instances/small.json --path automatic --expect ${small_sum})
tenfold_example_test(contract_network fails_on_a_wrong_sum 1 "not the expected one"
  instances/small.json --expect 8.24906)
tenfold_example_test(contract_network refuses_an_unknown_path 1 "no path 'best'"
  instances/small.json --path best)
tenfold_example_test(contract_network needs_a_file 1 "usage:")
tenfold_example_test(contract_network refuses_a_missing_file 1 "cannot open absent.json" absent.json)
tenfold_example_test(contract_network refuses_what_is_not_json 1 "not an einsum instance" main.cpp)
tenfold_example_test(contract_network refuses_a_fractional_extent 1 "non-negative integers"
  instances/fractional_extent.json)
tenfold_example_test(contract_network refuses_a_mismatched_bond 1 "label 'b' has extent 3"
  instances/mismatched_bond.json)

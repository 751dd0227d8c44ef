find_package(Catch2 3 REQUIRED)

# One executable per file, so that a change relinks and reruns little.
file(GLOB TEST_SOURCES CONFIGURE_DEPENDS core/*_test.cpp trainer/*_test.cpp)
foreach(source ${TEST_SOURCES})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE HLORANK_ROOT="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE hlorank_trainer Catch2::Catch2WithMain)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 4)
endforeach()

find_package(Threads REQUIRED)
target_link_libraries(team_test PRIVATE Threads::Threads)

add_executable(print_module formats/print_module.cpp)
target_link_libraries(print_module PRIVATE hlorank_trainer)
add_subdirectory(fuzz)

add_subdirectory(bench/trainer)

foreach(name native_scores network_outputs)
  add_executable(${name} api/${name}.cpp)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE hlorank_trainer)
endforeach()

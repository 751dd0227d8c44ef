cmake_minimum_required(VERSION 3.25)
project(hlorank LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

option(HLORANK_TOOLS "Build the trainer and the tests, which need more libraries than the core" ON)
option(HLORANK_BINDING "Build the Python module, for the Python that Python_EXECUTABLE names" OFF)

# One more place to look for libraries, after those that the user names.
set(HLORANK_TOOLCHAIN "${PROJECT_SOURCE_DIR}/.toolchain/build" CACHE PATH "The conda environment with the libraries")
list(APPEND CMAKE_PREFIX_PATH ${HLORANK_TOOLCHAIN})

if(EMSCRIPTEN)
  add_compile_options(-fwasm-exceptions -msimd128 -mbulk-memory)
  add_link_options(-fwasm-exceptions -msimd128 -mbulk-memory)
endif()

# Most of a compile goes to the standard headers, so each folder is compiled as one file. A name that is private to a
# file must therefore be unique in its folder.
option(HLORANK_UNITY "Compile each folder as one file" ON)
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${HLORANK_UNITY} UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source ${sources})
    file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${source})
    cmake_path(GET relative PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

if(HLORANK_BINDING)
  include(python/packages.cmake)
endif()

add_subdirectory(core)
if(HLORANK_BINDING)
  add_subdirectory(python)
endif()
if(EMSCRIPTEN)
  add_subdirectory(wasm)
elseif(HLORANK_TOOLS)
  enable_testing()
  add_subdirectory(trainer)
  add_subdirectory(tests)
endif()

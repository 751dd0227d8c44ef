find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(LibLZMA REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(METIS_LIBRARY metis REQUIRED)
find_path(METIS_INCLUDE_DIR metis.h REQUIRED)

file(GLOB TRAINER_SOURCES CONFIGURE_DEPENDS *.cpp corpus/*.cpp cpu/*.cpp)
add_library(hlorank_trainer STATIC ${TRAINER_SOURCES})
compile_by_folder(hlorank_trainer)
# It includes zlib in a way of its own.
set_source_files_properties(unpack.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(hlorank_trainer PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(hlorank_trainer SYSTEM PRIVATE ${METIS_INCLUDE_DIR} ${ZIP_INCLUDE_DIR})
target_link_libraries(hlorank_trainer PUBLIC hlorank_core
  PRIVATE Threads::Threads ZLIB::ZLIB LibLZMA::LibLZMA ${ZIP_LIBRARY} ${METIS_LIBRARY})

file(GLOB CLI_SOURCES CONFIGURE_DEPENDS cli/*.cpp)
add_executable(hlorank-train ${CLI_SOURCES})
compile_by_folder(hlorank-train)
# None of it is hot, and CLI11 takes several times as long to compile when optimised.
target_compile_options(hlorank-train PRIVATE -O0)
target_link_libraries(hlorank-train PRIVATE hlorank_trainer CLI11::CLI11)

option(HLORANK_MPI "Train across processes, if MPI is installed" ON)
if(HLORANK_MPI)
  set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Only MPI's C interface is used")
  find_package(MPI COMPONENTS CXX)
endif()
if(HLORANK_MPI AND MPI_CXX_FOUND)
  set_source_files_properties(cli/mpi.cpp PROPERTIES COMPILE_DEFINITIONS HLORANK_MPI)
  target_link_libraries(hlorank-train PRIVATE MPI::MPI_CXX)
endif()

add_executable(hlorank-simulate simulate/kernels.cpp simulate/main.cpp simulate/simulator.cpp)
target_link_libraries(hlorank-simulate PRIVATE hlorank_trainer)

add_executable(hlorank-labels labels/main.cpp)
target_link_libraries(hlorank-labels PRIVATE hlorank_core)

file(GLOB TILE_SOURCES CONFIGURE_DEPENDS tiles/*.cpp)
add_executable(hlorank-tiles ${TILE_SOURCES})
compile_by_folder(hlorank-tiles)
target_link_libraries(hlorank-tiles PRIVATE hlorank_trainer)

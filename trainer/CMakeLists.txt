find_package(ZLIB REQUIRED)

file(GLOB TRAINER_SOURCES CONFIGURE_DEPENDS *.cpp)
list(FILTER TRAINER_SOURCES EXCLUDE REGEX "/main\\.cpp$")
add_library(hlorank_trainer STATIC ${TRAINER_SOURCES})
target_include_directories(hlorank_trainer PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(hlorank_trainer PUBLIC hlorank_core PRIVATE ZLIB::ZLIB)

foreach(name dump_batch segment_memory segment_speed)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(${name} PRIVATE hlorank_trainer)
endforeach()

function(test_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ../src)
  target_link_libraries(${name} PRIVATE library dependencies)
endfunction()

# The two sides of the loader comparison.
test_program(predict_loads programs/predict_loads.c)
add_executable(real_loads programs/real_loads_${system}.c)

if(NOT WIN32)
  test_program(cpu_reference programs/cpu_reference.c)
  file(GLOB units CONFIGURE_DEPENDS unit/*.c)
  test_program(unit ${units})
  target_link_libraries(unit PRIVATE cmocka)
endif()

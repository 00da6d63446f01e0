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

if(CUDNNCTL_FUZZER)
  test_program(fuzzer fuzz/targets.c)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
elseif(NOT WIN32)
  # So that the linter finds its compile command.
  add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL fuzz/targets.c)
  target_include_directories(fuzz_targets PRIVATE ../src)
  target_link_libraries(fuzz_targets PRIVATE library dependencies)
endif()

# The program once more, with tests/faults between it and the system.
if(WIN32)
  set(calls MoveFileExW DeleteFileW RemoveDirectoryW CreateDirectoryW CreateHardLinkW SetFileAttributesW SetFileTime
    CreateFileW WriteFile FlushFileBuffers RegSetValueExW RegDeleteValueW RegFlushKey SetConsoleCtrlHandler)
  list(TRANSFORM calls PREPEND __imp_)
else()
  set(calls rename remove mkdir symlink link chmod fchmod utimensat open64 write fsync)
endif()
list(TRANSFORM calls PREPEND -Wl,--wrap=)
test_program(cudnnctl-faults faults/faults.c faults/calls_${system}.c)
target_link_libraries(cudnnctl-faults PRIVATE commands)
target_link_options(cudnnctl-faults PRIVATE ${calls} -Wl,--wrap=os_writers)

if(NOT WIN32)
  test_program(floor ../bench/floor.c)
endif()

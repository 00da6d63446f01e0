cmake_minimum_required(VERSION 3.21)
project(check_cudnn C)

find_package(cudnnctl CONFIG REQUIRED)

add_executable(check_cudnn check_cudnn.c)
target_link_libraries(check_cudnn PRIVATE cudnnctl::cudnnctl ${CMAKE_DL_LIBS})

add_executable(check_cudnn_static check_cudnn.c)
target_link_libraries(check_cudnn_static PRIVATE cudnnctl::static ${CMAKE_DL_LIBS})

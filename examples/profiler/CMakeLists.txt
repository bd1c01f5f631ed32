cmake_minimum_required(VERSION 3.10)
project(worst_regex C)

find_package(tickline REQUIRED)
add_executable(worst_regex worst_regex.c)
target_link_libraries(worst_regex PRIVATE tickline::profiler)

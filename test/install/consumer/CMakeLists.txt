cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(UCG REQUIRED IMPORTED_TARGET ucg>=0.1)

add_executable(sum sum.c)
target_link_libraries(sum PkgConfig::UCG Threads::Threads)

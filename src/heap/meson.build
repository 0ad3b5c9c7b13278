# Only the headers of Boost.Interprocess.
cpp.check_header('boost/interprocess/mem_algo/rbtree_best_fit.hpp', required: true)
heap_dep = declare_dependency(
  link_with: static_library('heap', 'heap.cpp', include_directories: includes, pic: true),
  include_directories: includes, dependencies: threads_dep)

# A sanitizer has its own malloc.
has_malloc_heap = get_option('b_sanitize') == 'none'
if has_malloc_heap
  libucg_heap = shared_library('ucg_heap', 'malloc.cpp', 'heap.cpp',
    include_directories: includes, dependencies: [dl_dep, threads_dep, own_runtime_dep],
    cpp_args: ['-fno-builtin', '-flto=auto'],
    link_args: ['-flto=auto', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
    install: true)
endif

transport_dep = declare_dependency(
  link_with: static_library('transport',
    'arena.cpp', 'channel.cpp', 'link.cpp', 'message.cpp', 'network.cpp', 'single_copy.cpp',
    'worker.cpp',
    include_directories: includes, dependencies: ucx_dep, pic: true),
  include_directories: includes, dependencies: ucx_dep)

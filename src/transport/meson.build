transport_dep = declare_dependency(
  link_with: static_library('transport',
    'arena.cpp', 'channel.cpp', 'link.cpp', 'message.cpp', 'network.cpp', 'single_copy.cpp',
    'slot_writer.cpp', 'streaming.cpp', 'worker.cpp',
    cpp_args: highway_targets, include_directories: includes, dependencies: [ucx_dep, hwy_dep], pic: true),
  include_directories: includes, dependencies: ucx_dep)

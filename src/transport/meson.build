transport_dep = declare_dependency(
  link_with: static_library('transport',
    'arena.cpp', 'beacon.cpp', 'channel.cpp', 'early_queue.cpp', 'inbox.cpp', 'link.cpp',
    'mappings.cpp', 'message.cpp', 'network.cpp', 'single_copy.cpp', 'slot_writer.cpp',
    'staging.cpp', 'streaming.cpp', 'transport.cpp', 'ucp_context.cpp', 'variables.cpp',
    'worker.cpp',
    # Without it, x86 compilers make a prefetch for writing into one for reading.
    cpp_args: [highway_targets, cpp.get_supported_arguments('-mprfchw')],
    include_directories: includes, dependencies: [ucx_dep, hwy_dep, fmt_dep], pic: true),
  include_directories: includes, dependencies: [ucx_dep, hwy_dep, fmt_dep, dl_dep])

libfabric_dep = dependency('libfabric', version: '>=1.15', required: get_option('ofi'),
  include_type: 'system')
if libfabric_dep.found()
  subdir('ofi')
endif

transport_dep = declare_dependency(
  link_with: static_library('transport',
    'early_queue.cpp', 'inbox.cpp', 'link.cpp', 'liveness_socket.cpp', 'loaded_transport.cpp',
    'message.cpp', 'message_mapped.cpp', 'network.cpp', 'staging.cpp', 'shm/arena.cpp',
    'shm/channel.cpp', 'shm/doorbell.cpp', 'shm/neighbor.cpp', 'shm/nontemporal.cpp',
    'shm/peer_heaps.cpp', 'shm/segment.cpp', 'shm/shared_table.cpp', 'shm/slot_writer.cpp',
    'ucp/context.cpp', 'ucp/performance.cpp', 'ucp/segment_guard.cpp', 'ucp/variables.cpp',
    'ucp/worker.cpp',
    # Without it, x86 compilers make a prefetch for writing into one for reading.
    cpp_args: cpp.get_supported_arguments('-mprfchw'),
    include_directories: includes, dependencies: [ucx_dep, hwy_dep, fmt_dep], pic: true),
  include_directories: includes,
  dependencies: [datatype_dep, ucx_dep, hwy_dep, hwy_dispatch_dep, fmt_dep, dl_dep])

libfabric_dep = dependency('libfabric', version: '>=1.15', required: get_option('ofi'),
  include_type: 'system')
if libfabric_dep.found()
  subdir('ofi')
endif

fmt_headers = dependency('fmt', include_type: 'system').partial_dependency(compile_args: true,
                                                                          includes: true)
fmt_dep = declare_dependency(dependencies: fmt_headers,
  link_with: static_library('fmt', 'fmt.cpp', dependencies: fmt_headers,
    cpp_args: ['-fkeep-inline-functions', '-fno-inline', '-ffunction-sections']))

hwy_library = dependency('libhwy', version: '>=1.0', include_type: 'system')
# These targets add nothing to the ones next to them.
hwy_dep = declare_dependency(
  dependencies: hwy_library.partial_dependency(compile_args: true, includes: true),
  compile_args: '-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)')
hwy_dispatch_dep = declare_dependency(
  link_with: static_library('hwy_dispatch', 'hwy_dispatch.cpp', include_directories: includes,
    dependencies: hwy_dep))

# For all that is loaded into a rank. A sanitizer's own runtime needs the shared one.
own_runtime_dep = declare_dependency()
if get_option('b_sanitize') == 'none'
  own_runtime_dep = declare_dependency(link_whole: static_library('unwinder', 'unwinder.cpp'),
    link_args: ['-static-libstdc++', '-static-libgcc', '-Wl,--gc-sections,--exclude-libs,ALL'])
endif

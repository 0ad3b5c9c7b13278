algorithms_sources = files(
  'builder.cpp', 'composition.cpp', 'neighbors.cpp', 'registry.cpp', 'subgroup.cpp', 'tree.cpp',
  'cost/calibration.cpp', 'cost/cost.cpp',
  'families/bruck.cpp', 'families/circulant.cpp', 'families/circulant_pipeline.cpp',
  'families/double_tree.cpp', 'families/doubling.cpp',
  'families/gather_scatter.cpp', 'families/hierarchy.cpp', 'families/linear.cpp',
  'families/mockups.cpp', 'families/multileader.cpp', 'families/multiplying.cpp',
  'families/node_alltoall.cpp', 'families/pairwise.cpp', 'families/pipelines.cpp',
  'families/rabenseifner.cpp', 'families/ring.cpp', 'families/scan.cpp',
  'families/timetable.cpp', 'families/trees.cpp')

algorithms_dep = declare_dependency(
  link_with: static_library('algorithms', algorithms_sources, dependencies: topo_dep, pic: true),
  dependencies: topo_dep)

# Apart from the rest, because ranks do not need it.
verifier_sources = files(
  'verifier/buffers.cpp', 'verifier/expressions.cpp', 'verifier/form.cpp', 'verifier/results.cpp',
  'verifier/run.cpp', 'verifier/sweep.cpp', 'verifier/verifier.cpp')

verifier_dep = declare_dependency(
  link_with: static_library('verifier', verifier_sources, dependencies: [algorithms_dep, fmt_dep],
                            pic: true),
  dependencies: algorithms_dep)

project('consumer', 'c')

executable('sum', 'sum.c',
  dependencies: [dependency('ucg', version: '>=0.1'), dependency('threads')])

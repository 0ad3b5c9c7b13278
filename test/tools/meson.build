foreach tool : ['ucg_info']
  test(tool, python, args: [pytest_args, files('test_@0@.py'.format(tool))],
    suite: 'tools', is_parallel: false, timeout: 600)
endforeach

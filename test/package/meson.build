tests = [{'place': 'machine', 'run': 'test/package/run', 'seconds': 100}]

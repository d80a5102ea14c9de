add_unit_test(compiler compile)

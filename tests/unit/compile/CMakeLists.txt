add_unit_test(compiler compile)
add_unit_test(sandbox compile)

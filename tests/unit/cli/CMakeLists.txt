add_unit_test(cli_layout cli_data)
add_unit_test(cli_npy cli_data)
add_unit_test(cli_numbers cli_data)

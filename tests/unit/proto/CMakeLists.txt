add_unit_test(frame proto)
add_unit_test(message proto)
add_unit_test(scalar proto)
add_unit_test(socket proto)

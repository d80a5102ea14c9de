add_unit_test(mailboxes engine)
add_unit_test(waves engine)

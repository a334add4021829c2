winnow_test(expression winnow_os)

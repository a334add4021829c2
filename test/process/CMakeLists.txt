winnow_test(process winnow_process)

winnow_test(faults winnow_model)

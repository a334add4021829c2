winnow_test(coordinator winnow_model)

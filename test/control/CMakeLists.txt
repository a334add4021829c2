winnow_test(control winnow_model)

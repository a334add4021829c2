winnow_test(worker winnow_worker)

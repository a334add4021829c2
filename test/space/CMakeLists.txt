winnow_test(space winnow_proto)

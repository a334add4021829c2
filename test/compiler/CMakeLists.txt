winnow_test(compiler winnow_kernel)

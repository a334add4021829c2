winnow_test(job_file winnow_kernel)

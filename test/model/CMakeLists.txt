# A cluster in simulated time, for test/simulation and bench/. Optimised, unlike the tests.
winnow_library(model PUBLIC winnow_coordinator winnow_worker)

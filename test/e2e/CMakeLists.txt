# Debian's Python, since that is the one its pytest package is for.
file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
  cmake_path(GET suite STEM name)
  string(REPLACE test_ e2e_ name ${name})
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${suite})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT WINNOW_BUILD=${PROJECT_BINARY_DIR})
endforeach()

# `cmake --install` and the .deb take the component "winnow". The archive adds "libraries".
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME winnow)
set(root ${PROJECT_SOURCE_DIR})

add_custom_command(
  OUTPUT winnow.1
  COMMAND ${CMAKE_COMMAND} -DWINNOW=$<TARGET_FILE:winnow> -DOUT=winnow.1 -P
          ${CMAKE_CURRENT_SOURCE_DIR}/manual_page.cmake
  DEPENDS winnow manual_page.cmake)
add_custom_target(manual_page ALL DEPENDS winnow.1)

# As DT_RPATH, which unlike DT_RUNPATH also serves the libraries' own needs.
set_target_properties(winnow PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/winnow")
target_link_options(winnow PRIVATE LINKER:--disable-new-dtags)

install(TARGETS winnow)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/winnow.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME winnow)
install(DIRECTORY ${root}/python/ DESTINATION lib/python3/dist-packages
        FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${root}/examples ${root}/ci DESTINATION ${CMAKE_INSTALL_DATADIR}/winnow
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE PATTERN .winnow EXCLUDE)
install(DIRECTORY ${root}/docs TYPE DOC)
# The manual links to these.
foreach(folder examples ci)
  file(CREATE_LINK ../../winnow/${folder} ${CMAKE_CURRENT_BINARY_DIR}/${folder} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${folder} TYPE DOC)
endforeach()
install(FILES ${root}/README.md ${root}/CHANGELOG.md TYPE DOC)
install(DIRECTORY ${root}/ci/systemd/ DESTINATION lib/systemd/system FILES_MATCHING PATTERN *.service)
install(FILES ${root}/ci/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME winnow.conf)

# The licences of what is linked in, where Debian's packages supplied it.
foreach(library absl gflags grpc protobuf rocksdb yaml-cpp)
  file(REAL_PATH /usr/share/doc/lib${library}-dev/copyright licence)
  install(FILES ${licence} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME lib${library} OPTIONAL)
endforeach()

find_library(cbc_solver libCbcSolver.so.3 HINTS ${cbc_LIBRARY_DIRS})
install(CODE "set(binary $<TARGET_FILE:winnow>)\nset(solver ${cbc_solver})"
        COMPONENT libraries EXCLUDE_FROM_ALL)
install(SCRIPT libraries.cmake COMPONENT libraries EXCLUDE_FROM_ALL)

set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU kernel tuner and parameter sweeper")
set(CPACK_PACKAGE_DESCRIPTION
    "Tunes GPU kernels and runs parameter sweeps, on one machine or a cluster.")
set(CPACK_PACKAGE_CONTACT "The winnow project")
set(CPACK_GENERATOR DEB TXZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_THREADS 0)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/generators.cmake)
set(CPACK_PACKAGE_FILE_NAME winnow-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS coinor-libcbc3)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS g++)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3, slurm-client")
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)

# The components `library` and `development`. All their files work under any prefix.
include(CMakePackageConfigHelpers)
set(cmake_files ${CMAKE_INSTALL_LIBDIR}/cmake/cpabe)

install(TARGETS cpabe_library EXPORT cpabe
        LIBRARY COMPONENT library NAMELINK_COMPONENT development
        PUBLIC_HEADER COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT cpabe NAMESPACE cpabe:: FILE cpabe-config.cmake DESTINATION ${cmake_files}
        COMPONENT development)
write_basic_package_version_file(cpabe-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cpabe-config-version.cmake DESTINATION ${cmake_files}
        COMPONENT development)

file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})
file(RELATIVE_PATH includes_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(package/cpabe.pc.in cpabe.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cpabe.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT development)

install(FILES ${PROJECT_SOURCE_DIR}/man/cpabe.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3
        COMPONENT development)
# So that `man cpabe_encrypt` finds it, with no index of the manual.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${exports})
file(STRINGS ${exports} lines REGEX "cpabe_")
string(REGEX MATCHALL "cpabe_[a-z_]+" functions "${lines}")
foreach(function ${functions})
  install_link(${function}.3 cpabe.3 ${CMAKE_INSTALL_MANDIR}/man3 COMPONENT development)
endforeach()

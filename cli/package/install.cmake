# What `cmake --install` lays out, by GNU conventions.
set(CPABE_BASH_COMPLETIONS ${CMAKE_INSTALL_DATADIR}/bash-completion/completions CACHE STRING "")
set(CPABE_ZSH_COMPLETIONS ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING "")
set(CPABE_FISH_COMPLETIONS ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d CACHE STRING "")

# A link is installed as it is, so DESTDIR, the manifest and a later --prefix all hold for it.
function(install_link name target directory)
  set(link ${CMAKE_CURRENT_BINARY_DIR}/links/${target}/${name})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links/${target})
  file(CREATE_LINK ${target} ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION ${directory} ${ARGN})
endfunction()

install(TARGETS cpabe)
install_link(age-plugin-cpabe cpabe ${CMAKE_INSTALL_BINDIR})
install(FILES completions/cpabe.bash DESTINATION ${CPABE_BASH_COMPLETIONS} RENAME cpabe)
install(FILES completions/cpabe.zsh DESTINATION ${CPABE_ZSH_COMPLETIONS} RENAME _cpabe)
install(FILES completions/cpabe.fish DESTINATION ${CPABE_FISH_COMPLETIONS})
foreach(program ${classic_programs})
  install_link(${program} cpabe ${CMAKE_INSTALL_BINDIR})
  # These shells load a command's completions by its name.
  install_link(${program} cpabe ${CPABE_BASH_COMPLETIONS})
  install_link(${program}.fish cpabe.fish ${CPABE_FISH_COMPLETIONS})
endforeach()

foreach(section 1 5 7)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section}
          FILES_MATCHING PATTERN "*.${section}")
endforeach()
# The pages of the other two names are those of our own commands, which point there.
install_link(cpabe-enc.1 cpabe-classic.1 ${CMAKE_INSTALL_MANDIR}/man1)
install_link(cpabe-dec.1 cpabe-classic.1 ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

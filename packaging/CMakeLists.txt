# What is installed for people rather than for the programs. debian/ is for scripts/package.

# Laid out as in the tree, so that the manual's links hold.
set(manual ${CMAKE_INSTALL_DATADIR}/doc/orrery)
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md ../LICENSE ../NOTICE DESTINATION ${manual})
install(DIRECTORY ../docs ../examples DESTINATION ${manual} USE_SOURCE_PERMISSIONS
        PATTERN man EXCLUDE PATTERN __pycache__ EXCLUDE)

install(FILES completion/orrery completion/orreryd
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completion/_orrery DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

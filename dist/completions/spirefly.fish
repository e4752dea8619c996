complete --command spirefly --arguments '(spirefly complete -- (commandline --current-process --cut-at-cursor))'

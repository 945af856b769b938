"""One module for each command, with PURPOSE, add_arguments(parser) and run(arguments).

A command imports its work inside `run`, so that --help and the other commands do not load it.
"""

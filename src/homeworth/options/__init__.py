"""Every option, declared once. The command line, the Python calls and the web API are made from these.

Nothing here imports a heavy library, so that `--help` is quick.
"""

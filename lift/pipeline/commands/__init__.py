"""One function for each command. To add one:

1. Write its stage as a plain function of one program. The argument holds content and no paths, so that it
   can be hashed and sent to a cluster.
2. Here, find the inputs with `gather`, read them with `read_input`, pass the stage to `Runner.map`, write
   through `lift.files.output` and return a `Summary`. Export the function in `lift/__init__.py`.
3. Add a module to `lift/cli/`, and its name to `COMMANDS`.
"""

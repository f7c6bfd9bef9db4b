"""The graphparse command: arguments in, a library call, printing out."""

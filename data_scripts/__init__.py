"""The reader of users' files, and the loading scripts that add syntactic graphs."""

"""A fingerprint tells whether a policy or your own code is still the one that produced a stored result.

Tournaments and studies compare fingerprints when they resume. A name would not tell, since a file may be overwritten
and a function edited.

- A shipped bot's fingerprint covers its versioned name, and the content of its replays if it has any.
- That of a checkpoint or a run covers the file's content.
- That of an object, a `module:factory` or a mod covers its whole state, as pickle would see it, and the files and the
  folders of data that it names. It also covers the bytecode of your functions and classes, with the variables and the
  other code that they use.

Comments, docstrings, unrelated code and the state of random generators don't count. Other installed libraries count
only by their names. An object whose state can't be read, such as one with a database connection, has no fingerprint. A
tournament plays its pairs again each time, and a study resumes only with `assume_unchanged`.
"""

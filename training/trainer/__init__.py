"""From a request to a finished run, whichever the algorithm: launch, resume, loop and save."""

"""`opengrade demo`: a small application whose traces and experiments fill the project `demo`."""

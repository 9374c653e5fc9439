"""The two passes of a build, as steps from files to files."""

"""Random programs. The first option of each choice is the simplest, so that failures shrink."""

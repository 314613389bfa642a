"""What any program needs: errors, files, signals, random draws, geometry and columns."""

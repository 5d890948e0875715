"""What every other package needs: errors, folders, files, declarations, progress."""

"""IIIF Presentation 3 and Image API 3, from the file cache."""

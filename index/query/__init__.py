"""What people type, read into a tree that no search engine owns."""

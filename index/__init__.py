"""What the mirror holds, and how it is read."""

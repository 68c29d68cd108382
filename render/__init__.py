"""PDF bytes in; text and page images out. No network, no database."""

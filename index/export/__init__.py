"""Records as citations and data files. Every writer streams: records in, pieces of text out."""

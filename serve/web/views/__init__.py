"""One module for each part of the site. A view takes the site and a request, and may block."""

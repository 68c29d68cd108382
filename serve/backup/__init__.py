"""`sheaf backup` and `sheaf restore`, for a home whose store is embedded."""

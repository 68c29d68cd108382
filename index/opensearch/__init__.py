"""The search index on OpenSearch, for mirrors that several machines share."""

"""Fetching the photos that a table links to, politely and from public addresses only."""

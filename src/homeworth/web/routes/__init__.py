"""The addresses of the pages and of the JSON API, a module for each page."""
